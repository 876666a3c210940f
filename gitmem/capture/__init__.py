"""From hook events and transcripts to chat notes."""
