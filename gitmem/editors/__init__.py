"""All that is particular to an editor."""
