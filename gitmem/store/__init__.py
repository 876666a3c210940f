"""The store: the git repository that holds all memory, the format of its files, and how histories merge.

Start at `store.py`. Every change is a `Draft`, and every question goes to the `Catalog`. docs/format.md describes
the files.
"""
