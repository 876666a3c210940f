"""Moved to gitmem.repair."""
