"""A small JSON file of derived data. One that is missing, damaged or made from something else reads as empty."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.files import write_atomically
from gitmem.model import digest


class JsonCache:
    """The file `name` in the folder `cache`. It holds a checksum of its content and its `basis`, then the content."""

    def __init__(self, cache: Path, name: str, basis: str = "") -> None:
        self._cache, self._file, self._basis = cache, cache / name, basis

    def read(self) -> Any:
        """Return the saved value, or None."""
        with suppress(OSError, ValueError):
            checksum, _, text = self._file.read_text(encoding="utf-8").partition(" ")
            if checksum == digest(self._basis, text):
                return json.loads(text)
        return None

    def write(self, value: object) -> None:
        """Save a value if the disk allows, since doing without it only costs time."""
        with suppress(OSError):
            self._cache.mkdir(0o700, exist_ok=True)
            text = json.dumps(value)
            write_atomically(self._file, f"{digest(self._basis, text)} {text}")
