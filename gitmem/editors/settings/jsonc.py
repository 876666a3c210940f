"""Edits JSON with comments by key, keeping every other byte."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from gitmem.editors.settings import encoding
from gitmem.editors.settings import jsonc_edits as edits
from gitmem.editors.settings.encoding import BOM, refusal
from gitmem.editors.settings.jsonc_syntax import JsonItem, JsonNode, parse

_ABSENT = object()

Keys = Sequence[str | int]
Container = TypeVar("Container", list[Any], dict[str, Any])


class Settings:
    """A JSON settings file. Edits stay in memory until `save`. `keys` are the path from the root object."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = encoding.read(path)
        self._bom = BOM if text and text.startswith(BOM) else ""
        self._saved = None if text is None else text.removeprefix(BOM)
        self._load(self._saved)

    def get(self, keys: Keys) -> Any:
        """Returns a value, or None if it is absent."""
        node = self._node(keys)
        return node.value if node else None

    def container(self, keys: Keys, kind: type[Container]) -> Container:
        """Returns the list or object there, empty if it is absent. Anything else is refused."""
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
                self._accept(edits.replace(self._text, item, value), keys, value)
            return
        *above, key = keys
        if isinstance(key, int):
            raise IndexError(keys)
        if above and self._node(above) is None:
            self.set(above, {})
        parent = self._node(above)
        if parent is None:
            self._accept(edits.add_root(self._text if self._exists else None, key, value), keys, value)
        else:
            holder = self._item(above) if above else None
            self._accept(edits.add(self._text, parent, holder, key, value), keys, value)

    def append(self, keys: Keys, value: Any) -> None:
        """Adds to the end of a list, making it if need be."""
        node = self._node(keys)
        if node is None:
            self.set(keys, [value])
        else:
            self._expect(node, list, keys)
            text = edits.add(self._text, node, self._item(keys), None, value)
            self._accept(text, [*keys, len(node.items)], value)

    def remove(self, keys: Keys) -> None:
        """Removes a value, and with it whatever we made to hold it that is then empty, the file included."""
        above = keys[:-1]
        item, parent = self._item(keys), self._node(above)
        if item is None or parent is None:
            return
        ours = self.is_ours(above)
        # Where a key is written twice, the earlier value comes back into force.
        twins = [other for other in parent.items if other.key == item.key and other is not item]
        self._accept(edits.remove(self._text, parent, item), keys, twins[-1].node.value if twins else _ABSENT)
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
        """Writes the file, and returns whether it had changed."""
        if not self.changed:
            return False
        if self.path.is_symlink() and not self._exists:
            self._load("{}\n")  # The link is the user's, and must not be left dangling.
        encoding.write(self.path, self._bom + self._text if self._exists else None, 0o644)
        self._saved = self._text if self._exists else None
        return True

    def _accept(self, text: str, keys: Keys, value: Any) -> None:
        """Takes an edited text only if, parsed again, it differs in that one setting."""
        try:
            root = parse(text)
        except json.JSONDecodeError:
            root = None
        if root is None or root.value != _changed(self.get([]) or {}, keys, value):
            raise encoding.unsafe_edit(self.path, ".".join(map(str, keys)))
        self._exists, self._text = True, text
        self._root: JsonNode | None = root

    def _load(self, text: str | None) -> None:
        self._exists, self._text = text is not None, text or ""
        try:
            self._root = parse(self._text)
        except json.JSONDecodeError as error:
            cause = f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})"
            raise refusal(self.path, cause) from None
        if self._root:
            self._expect(self._root, dict, [])

    def _node(self, keys: Keys) -> JsonNode | None:
        if not keys:
            return self._root
        item = self._item(keys)
        return item.node if item else None

    def _item(self, keys: Keys) -> JsonItem | None:
        *above, key = keys
        parent = self._node(above)
        if parent is None:
            return None
        self._expect(parent, dict if isinstance(key, str) else list, above)
        # Of two equal keys, editors read the last.
        return next((item for item in reversed(parent.items) if item.key == key), None)

    def _expect(self, node: JsonNode, kind: type, keys: Keys) -> None:
        if not isinstance(node.value, kind):
            place = f'"{".".join(map(str, keys))}"' if keys else "the top level"
            shape = "a list" if kind is list else "an object"
            raise refusal(self.path, f"has the wrong shape ({place} should be {shape})")


def _changed(container: Any, keys: Keys, value: Any) -> Any:
    """Returns a copy in which `keys` lead to `value`. An index just past the end of a list adds to it."""
    key, *below = keys
    new = _changed(container[key], below, value) if below else value
    if isinstance(key, int):
        return [*container[:key], *([] if new is _ABSENT else [new]), *container[key + 1 :]]
    return {name: item for name, item in (container | {key: new}).items() if item is not _ABSENT}
