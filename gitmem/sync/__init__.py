"""Sync: exchanging memory with remotes.

`sync.py` fetches, merges and pushes. `routing.py` says which branch goes to which remote, and `remotes.py` gives
each remote its `Transport`, plain or `encrypted/`. `purge/` erases text from all history, on every machine.
"""
