"""Imports the chats that editors have kept, each into its own project."""
