"""Markdown, git objects and commits. Knows nothing of editors or distilling."""
