"""Cursor: its hook payloads, transcripts, settings and rules file."""
