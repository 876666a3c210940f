"""Whole-file reads and writes, and the files that ship with gitmem."""

import json
import os
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gitmem.state import DamagedState as DamagedState

# These say what must be kept out of memory or off a remote, so they have a checksum and a spare copy.
_GUARDING = ("checkouts.json", "paused", "pauses.json", "purges.json")
_GUARDING_FOLDER = "chats"
_WAITS_FOR_READERS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # seconds
_SHAPES: dict[str, Callable[[dict[str, Any]], bool]] = {
    "workspaces.json": lambda state: all(isinstance(e, dict) and "branch" in e for e in state.values()),
    "queue.json": lambda state: isinstance(state.get("chats"), list),
    "usage.json": lambda state: isinstance(state.get("calls"), int),
}


def write_atomically(path: Path, text: str, mode: int = 0o600) -> None:
    """Write a file so that readers see the old text or the new, never a part. Line endings stay as given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(new: Path, path: Path) -> None:
    """Rename `new` over `path`. Windows refuses that while another program has the file open, so wait for it."""
    for seconds in _WAITS_FOR_READERS:
        try:
            new.replace(path)
            return
        except PermissionError:
            time.sleep(seconds)
    # A hook or a virus scanner has let go by now. For a program that keeps the file open, give up atomicity
    # rather than the change.
    content = new.read_bytes()
    with open(path, "r+b") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())


def read_state(path: Path) -> dict[str, Any]:
    """One of gitmem's own JSON files. Empty until it has been written, or if it is damaged and can be dropped."""
    if not path.exists():
        return {}
    state = _sound_state(path, path)
    if state is None and _guards_privacy(path):
        state = _sound_state(_spare(path), path)
        if state is None:
            raise DamagedState(f"{path} is damaged. Run `gitmem doctor --fix`.")
    return state or {}


def write_state(path: Path, state: dict[str, Any]) -> None:
    if _guards_privacy(path):
        text = json.dumps(state | {"checksum": _checksum(state)})
        write_atomically(_spare(path), text)
        write_atomically(path, text)
    else:
        write_atomically(path, json.dumps(state))


def remove_state(path: Path) -> None:
    path.unlink(missing_ok=True)
    _spare(path).unlink(missing_ok=True)


def is_damaged_state(path: Path) -> bool:
    return _sound_state(path, path) is None and path.exists()


def _sound_state(file: Path, standing_for: Path) -> dict[str, Any] | None:
    try:
        state = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {} if file == standing_for else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(state, dict):
        return None
    if _guards_privacy(standing_for):
        return state if state.pop("checksum", None) == _checksum(state) else None
    return state if file.name not in _SHAPES or _SHAPES[file.name](state) else None


def _guards_privacy(path: Path) -> bool:
    return path.name in _GUARDING or path.parent.name == _GUARDING_FOLDER


def _spare(path: Path) -> Path:
    return path.with_name(path.name + ".spare")


def _checksum(state: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(state).encode())


def shipped(folder: str) -> Path:
    """Return the folder `hooks` or `templates`, which is inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).parent
    checkout = package.parent
    return (checkout if (checkout / "hooks" / "gitmem_hook.py").exists() else package) / folder
