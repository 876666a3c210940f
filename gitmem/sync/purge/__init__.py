"""Purging: erasing text from all history, here and on every machine. docs/sync-and-privacy.md is its manual.

1. `locate` turns what the user named into a record (an `Erasure`) of ids and hashes.
2. `rewrite` replaces every commit that holds any of it, using `erase` for each file.
3. `propagate` moves the branches, and commits the record on each.
4. `sweep` deletes the old objects, and all that was derived from them.

A sync (`during_sync`) then force-pushes the result, and cleans the remote's `side_refs`. Another machine fetches the
record and goes through steps 2 to 4 itself. Both get the very same commits, and can merge as usual.
"""
