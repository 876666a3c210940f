"""Importing past chats and other tools' memory, and exporting gitmem's own."""
