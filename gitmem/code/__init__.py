"""Anchors tie a memory to the files and symbols that it is about, so that it is withheld where that code is not.

They are made by `changes.py`, for a turn's edits, and by `bind.py`, for a memory. `judge.py` checks them against a
checkout, with the help of `locate.py`. Code is recognised by its shingles, which `content.py` explains.
"""
