"""A stand-in for Cursor, and the chats that `gitmem demo` plays through it."""
