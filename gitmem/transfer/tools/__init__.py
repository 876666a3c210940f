"""Readers of what other memory tools hold, and the code that stores what they find."""
