"""Memory for coding agents, kept as Markdown in a git repository."""
