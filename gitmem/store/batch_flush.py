"""Flushing a commit's objects to disk in parallel. In a large import, flushing each in turn takes most of the time."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.store.repo import Repo

_AT_ONCE = 24


@contextmanager
def flushing_together(repo: Repo) -> Iterator[None]:
    """Within the block, flush each commit's objects together. A branch still moves only after that."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:

        def flush(files: list[Path]) -> None:
            list(pool.map(_flush, {*files, *(file.parent for file in files)}))

        repo.flush = None if sys.platform == "win32" else flush  # Windows flushes no read-only file
        try:
            yield
        finally:
            repo.flush = None


def _flush(path: Path) -> None:
    with suppress(FileNotFoundError):  # it is in a pack
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
