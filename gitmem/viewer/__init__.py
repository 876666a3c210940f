"""The local web viewer: a front whose pages are rendered on the server."""
