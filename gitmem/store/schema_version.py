"""The number by which a SQLite cache's schema is known. The prompt hook imports this, to check an index."""

from binascii import crc32


def user_version(schema: str) -> int:
    """Return what `PRAGMA user_version` says in a file of this schema. SQLite takes 31 bits."""
    return crc32(schema.encode()) >> 1
