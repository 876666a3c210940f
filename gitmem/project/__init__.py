"""Which project a folder is, and how private that project is."""
