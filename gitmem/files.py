"""Writing a file whole, and finding the files that ship with gitmem."""

import os
import time
from pathlib import Path

_WAITS_FOR_READERS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # seconds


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


def write_if_changed(path: Path, text: str) -> None:
    if not path.is_file() or path.read_bytes() != text.encode():
        write_atomically(path, text)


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


def shipped(folder: str) -> Path:
    """Return the folder `hooks` or `templates`, which is inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).parent
    checkout = package.parent
    return (checkout if (checkout / "hooks" / "gitmem_hook.py").exists() else package) / folder
