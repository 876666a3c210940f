"""Hand-offs: one code branch's state as Markdown for a colleague, and its import as their open work."""
