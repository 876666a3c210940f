"""Erasing from all history, here and on every machine. docs/format.md says why machines agree."""
