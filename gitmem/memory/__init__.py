"""Reading and changing memory on purpose: look up, edit, history and revert."""
