"""Imports past chats, other tools' memory and exports (`pipeline`), and exports gitmem's own (`export`)."""
