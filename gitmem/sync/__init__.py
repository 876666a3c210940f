"""Fetch, merge and push."""
