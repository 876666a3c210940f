"""Reads and changes memory on request: look-up, editing, history and undoing. `gitmem.app` adds the locking."""
