"""The local web viewer: a thin front, whose pages are rendered on the server."""
