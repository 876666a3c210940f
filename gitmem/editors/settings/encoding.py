"""Reads and writes the text of an editor's settings file, whatever its format."""

import os
import stat
from pathlib import Path

from gitmem.errors import FormatError, GitmemError
from gitmem.files import write_atomically

MAX_BYTES = 10_000_000  # Claude Code keeps its state in the file that lists its servers
BOM = "\ufeff"


def refusal(path: Path, cause: str) -> FormatError:
    """Returns the error for a settings file that cannot be understood."""
    return FormatError(f"{path} {cause}, so it was left alone. Fix it or move it aside, then try again.")


def unsafe_edit(path: Path, setting: str) -> GitmemError:
    """Returns the error for an edit that, parsed again, did not give exactly the settings that were meant."""
    return GitmemError(
        f"{path} was left alone, because changing {setting} in it would have changed other settings. "
        "Make that change by hand, or move the file aside and try again."
    )


def read(path: Path) -> str | None:
    """Returns the text with its BOM and line endings, or None if the file is missing."""
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            raise refusal(path, "is not a file")
        if found.st_size > MAX_BYTES:
            raise refusal(path, f"is larger than {MAX_BYTES:,} bytes")
        return path.read_bytes().decode()
    except FileNotFoundError:
        if path.is_symlink():
            raise refusal(path, "is a link to a missing file") from None
        return None
    except UnicodeDecodeError:
        raise refusal(path, "is not UTF-8") from None
    except OSError as error:
        raise refusal(path, f"cannot be read ({error.strerror})") from None


def write(path: Path, text: str | None, mode_if_new: int) -> None:
    """Writes through any link and keeps the file's mode. None deletes the file."""
    try:
        target = path.resolve()
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        # A rename would get past a read-only file, which is how people say "hands off".
        if mode is not None and not (mode & 0o222 and os.access(target, os.W_OK)):
            raise PermissionError(None, "it is read-only")
        if text is None:
            target.unlink(missing_ok=True)
        elif mode is None:
            write_atomically(target, text, mode_if_new)
        else:
            write_atomically(target, text, mode)
            target.chmod(mode)  # The umask may have taken bits away.
    except OSError as error:
        raise GitmemError(
            f"{path} cannot be written ({error.strerror}). Make it writable, then try again."
        ) from None
