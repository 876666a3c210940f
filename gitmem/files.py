"""Whole-file reads and writes, and the files that ship with gitmem."""

import json
import os
from pathlib import Path
from typing import Any


def write_atomically(path: Path, text: str, mode: int = 0o600) -> None:
    """Readers see the old text or the new, never a part. Line endings are written as given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(aside, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def read_state(path: Path) -> dict[str, Any]:
    """One of gitmem's own JSON files; empty until it has been written."""
    try:
        state: dict[str, Any] = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    return state


def write_state(path: Path, state: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(state))


def shipped(folder: str) -> Path:
    """`hooks` or `templates`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    checkout = package.parent
    return (checkout if (checkout / "hooks" / "gitmem_hook.py").exists() else package) / folder
