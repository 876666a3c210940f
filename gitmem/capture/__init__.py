"""Capture turns the events that hooks have spooled into redacted chat notes, and commits them.

Read `drain.py` first, which empties the spool, then `chat.py`, which updates one chat, then `timeline.py`.
"""
