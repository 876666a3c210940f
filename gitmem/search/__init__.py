"""The search index, and finding things in it. `location` and `terms` use the standard library alone."""
