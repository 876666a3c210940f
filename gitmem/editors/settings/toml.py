"""Edits a TOML settings file by key, keeping every other setting and comment."""

import json
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.editors.settings import encoding, toml_edits
from gitmem.editors.settings.encoding import BOM
from gitmem.editors.settings.toml_syntax import Keys, comments


class TomlSettings:
    """A TOML settings file. Edits stay in memory until `save`, and each is checked by parsing its result."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = encoding.read(path) or ""
        self._bom = BOM if text.startswith(BOM) else ""
        self._saved = self._text = text.removeprefix(BOM)
        # Editors read TOML 1.1, which tomllib may not. It is the stricter judge of all that it can read.
        for self._parse in (tomllib.loads, _parse_newer_toml):
            try:
                self.values: dict[str, Any] = self._parse(self._text)
                return
            except (ValueError, RecursionError) as error:
                cause = f"is not valid TOML ({error})"
        raise encoding.refusal(path, cause)

    def get(self, keys: Keys) -> Any:
        """Returns None if the setting is absent."""
        value: Any = self.values
        for depth, key in enumerate(keys):
            if not isinstance(value, dict):
                place = ".".join(keys[:depth])
                raise encoding.refusal(self.path, f"has the wrong shape ({place} should be a table)")
            if (value := value.get(key)) is None:
                break
        return value

    def set(self, keys: Keys, value: Any) -> None:
        if self.get(keys) != value:
            self._accept(toml_edits.ways_to_set(self._text, keys, value), keys, value)

    def remove(self, keys: Keys) -> None:
        self._accept([toml_edits.remove(self._text, keys)], keys, None)

    def save(self) -> bool:
        """Returns whether there was anything to write. A file with nothing left in it is deleted."""
        if self._text == self._saved:
            return False
        text = self._bom + self._text
        encoding.write(self.path, text if text or self.path.is_symlink() else None, 0o600)
        self._saved = self._text
        return True

    def _accept(self, candidates: Iterable[str], keys: Keys, value: Any) -> None:
        """Takes the first text that differs from the present one in that setting alone."""
        meant = _comparable(_with(self.values, keys, value))
        for text in candidates:
            with suppress(ValueError):
                values = self._parse(text)
                # A table that held only the removed setting may stay, empty, or go with it.
                found = _with(values, keys[:-1], {}, if_absent=True) if value is None else values
                if _comparable(found) == meant and comments(text) == comments(self._text):
                    self._text, self.values = text, values
                    return
        raise encoding.unsafe_edit(self.path, ".".join(keys))


def _parse_newer_toml(text: str) -> dict[str, Any]:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(error) from None


def _with(table: dict[str, Any], keys: Keys, value: Any, if_absent: bool = False) -> dict[str, Any]:
    """Returns a copy with one setting changed, or removed if `value` is None."""
    if not keys:
        return table
    key = keys[0]
    if len(keys) > 1:
        return table | {key: _with(table.get(key, {}), keys[1:], value, if_absent)}
    if value is None:
        return {name: item for name, item in table.items() if name != key}
    return {key: value} | table if if_absent else table | {key: value}


def _comparable(values: dict[str, Any]) -> str:
    return json.dumps(values, sort_keys=True, default=str)  # as values, nan would differ from itself
