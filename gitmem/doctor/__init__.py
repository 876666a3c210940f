"""Finds what is wrong with an installation, and repairs it. `checks.py` has the table of checks."""
