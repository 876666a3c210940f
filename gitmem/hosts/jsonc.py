"""An editor's settings file (JSON with comments), changed in place with every other byte kept."""

import json
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from gitmem.errors import FormatError, GitmemError
from gitmem.files import write_atomically
from gitmem.hosts import jsonc_edits as edits
from gitmem.hosts.jsonc_syntax import Item, Node, parse

MAX_BYTES = 10_000_000  # Claude Code keeps its state in the file that lists its servers
_BOM = "\ufeff"

Keys = Sequence[str | int]
Container = TypeVar("Container", list[Any], dict[str, Any])


class Settings:
    """Edits stay in memory until `save`. `keys` lead from the root object through members and indexes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = _read(path)
        self._bom = _BOM if text and text.startswith(_BOM) else ""
        self._saved = None if text is None else text.removeprefix(_BOM)
        self._load(self._saved)

    def get(self, keys: Keys) -> Any:
        """None if it is absent."""
        node = self._node(keys)
        return node.value if node else None

    def container(self, keys: Keys, kind: type[Container]) -> Container:
        """The list or object there, empty if it is absent. Anything else is refused."""
        node = self._node(keys)
        if node is None:
            return kind()
        self._expect(node, kind, keys)
        return kind(node.value)

    def is_ours(self, keys: Keys) -> bool:
        """Whether gitmem added this key or, given none, the root object."""
        if not keys:
            return self._root is not None and edits.is_our_root(self._text, self._root)
        item = self._item(keys)
        return item is not None and edits.is_our_key(self._text, item)

    def set(self, keys: Keys, value: Any) -> None:
        """Adds or replaces a value, making the objects above it. An equal value keeps its layout."""
        if item := self._item(keys):
            if item.node.value != value:
                self._load(edits.replace(self._text, item, value))
            return
        *above, key = keys
        if isinstance(key, int):
            raise IndexError(keys)
        if above and self._node(above) is None:
            self.set(above, {})
        parent = self._node(above)
        if parent is None:
            self._load(edits.add_root(self._text if self._exists else None, key, value))
        else:
            self._load(edits.add(self._text, parent, self._item(above) if above else None, key, value))

    def append(self, keys: Keys, value: Any) -> None:
        """Adds to the end of a list, making it if need be."""
        node = self._node(keys)
        if node is None:
            self.set(keys, [value])
        else:
            self._expect(node, list, keys)
            self._load(edits.add(self._text, node, self._item(keys), None, value))

    def remove(self, keys: Keys) -> None:
        """Removes a value, and with it whatever we made to hold it that is then empty, the file included."""
        above = keys[:-1]
        item, parent = self._item(keys), self._node(above)
        if item is None or parent is None:
            return
        ours = self.is_ours(above)
        self._load(edits.remove(self._text, parent, item))
        parent = self._node(above)
        if not (ours and parent and edits.is_bare(self._text, parent)):
            return
        if above:
            self.remove(above)
        else:
            self._load(edits.remove_root(self._text, parent))

    @property
    def changed(self) -> bool:
        return self._saved != (self._text if self._exists else None)

    def save(self) -> bool:
        """Whether there was anything to write."""
        if not self.changed:
            return False
        if self.path.is_symlink() and not self._exists:
            self._load("{}\n")  # The link is the user's, and must not be left dangling.
        try:
            _write(self.path, self._bom + self._text if self._exists else None)
        except OSError as error:
            raise GitmemError(
                f"{self.path} cannot be written ({error.strerror}). Make it writable, then try again."
            ) from None
        self._saved = self._text if self._exists else None
        return True

    def _load(self, text: str | None) -> None:
        self._exists, self._text = text is not None, text or ""
        try:
            self._root = parse(self._text)
        except json.JSONDecodeError as error:
            cause = f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})"
            raise _refusal(self.path, cause) from None
        if self._root:
            self._expect(self._root, dict, [])

    def _node(self, keys: Keys) -> Node | None:
        if not keys:
            return self._root
        item = self._item(keys)
        return item.node if item else None

    def _item(self, keys: Keys) -> Item | None:
        *above, key = keys
        parent = self._node(above)
        if parent is None:
            return None
        self._expect(parent, dict if isinstance(key, str) else list, above)
        # Of two equal keys, editors read the last.
        return next((item for item in reversed(parent.items) if item.key == key), None)

    def _expect(self, node: Node, kind: type, keys: Keys) -> None:
        if not isinstance(node.value, kind):
            place = f'"{".".join(map(str, keys))}"' if keys else "the top level"
            shape = "a list" if kind is list else "an object"
            raise _refusal(self.path, f"has the wrong shape ({place} should be {shape})")


def _refusal(path: Path, cause: str) -> FormatError:
    return FormatError(f"{path} {cause}, so it was left alone. Fix it or move it aside, then try again.")


def _read(path: Path) -> str | None:
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            raise _refusal(path, "is not a file")
        if found.st_size > MAX_BYTES:
            raise _refusal(path, f"is larger than {MAX_BYTES:,} bytes")
        return path.read_bytes().decode()
    except FileNotFoundError:
        if path.is_symlink():
            raise _refusal(path, "is a link to a missing file") from None
        return None
    except UnicodeDecodeError:
        raise _refusal(path, "is not UTF-8") from None
    except OSError as error:
        raise _refusal(path, f"cannot be read ({error.strerror})") from None


def _write(path: Path, text: str | None) -> None:
    target = path.resolve()
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    # A rename would get past a read-only file, which is how people say "hands off".
    if mode is not None and not (mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(None, "it is read-only")
    if text is None:
        target.unlink(missing_ok=True)
    elif mode is None:
        write_atomically(target, text, 0o644)
    else:
        write_atomically(target, text, mode)
        target.chmod(mode)  # The umask may have taken bits away.
