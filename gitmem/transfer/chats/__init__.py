"""Starting full: finding the chats that editors have kept, and taking each into its own project."""
