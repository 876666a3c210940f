"""Regular expressions, TOML data and dataclasses' methods, compiled on first use and cached between processes.

Each turn is handled by a new process, and compiling the distiller's patterns took longer than applying them.
Python has no public way to save a compiled pattern, so this module saves the instructions that `re` hands to its
engine. The cache is valid for one build of Python, and with a Python that works otherwise `re.compile` is used.
"""

import importlib
import marshal
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

_FILE = "patterns"
_MOST_ENTRIES = 3000  # past this, most are left over from earlier releases

# From a pattern or a file's text to what it compiled to. Values stay marshalled, since a turn needs few of them.
_entries: dict[str, bytes] = {}
_read_from: set[Path] = set()


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Use in place of `re.compile` for a pattern that is part of gitmem. Never pass text from a chat."""
    return cast(re.Pattern[str], _LazyPattern(source, int(flags)))


def read_toml(file: Path) -> dict[str, Any]:
    """Parse a TOML file that ships with gitmem."""
    text = file.read_text(encoding="utf-8")

    def parse() -> dict[str, Any]:
        import tomllib

        return tomllib.loads(text)

    data: dict[str, Any] = _cached(f"toml {text}", parse)
    return data


@contextmanager
def cached_in(folder: Path, saves: bool = True) -> Iterator[None]:
    """Within this block, use what earlier processes compiled. Afterwards, if it `saves`, add what is new."""
    import dataclasses

    file = folder / _FILE
    if file not in _read_from:
        _read_from.add(file)
        _entries.update(_load(file))
    known = len(_entries)
    # A dataclass compiles each of its methods from text as it is imported, which is a tenth of a turn's CPU time.
    # This name stands in for the builtin in that module alone, and in a Python that works otherwise it is unused.
    is_outermost = "exec" not in vars(dataclasses)
    vars(dataclasses)["exec"] = _run_cached
    try:
        yield
    finally:
        if is_outermost:
            vars(dataclasses).pop("exec", None)
    if saves and len(_entries) > known:
        _save(file)


class _LazyPattern:
    """Stands in for a compiled pattern, and takes on each of its attributes when that is first used."""

    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags
        self._compiled: re.Pattern[str] | None = None

    def __getattr__(self, name: str) -> object:
        self._compiled = self._compiled or _compile(self._source, self._flags)
        value = getattr(self._compiled, name)
        setattr(self, name, value)
        return value


def _compile(source: str, flags: int) -> re.Pattern[str]:
    try:
        arguments = _cached(f"{flags} {source}", lambda: _engine_arguments(source, flags))
        return cast(re.Pattern[str], importlib.import_module("_sre").compile(source, *arguments))
    except (ImportError, AttributeError, TypeError, RuntimeError):
        return re.compile(source, flags)


def _engine_arguments(source: str, flags: int) -> tuple[object, ...]:
    """The flags, the instructions and the groups of a pattern, as the engine takes them."""
    parsed = importlib.import_module("re._parser").parse(source, flags)
    instructions = [int(each) for each in importlib.import_module("re._compiler")._code(parsed, flags)]
    state = parsed.state
    names = {number: name for name, number in state.groupdict.items()}
    by_number = tuple(names.get(number) for number in range(state.groups))
    return int(flags | state.flags), instructions, state.groups - 1, dict(state.groupdict), by_number


def _run_cached(source: str, *scopes: dict[str, Any]) -> None:
    exec(_cached(f"code {source}", lambda: compile(source, "<string>", "exec", dont_inherit=True)), *scopes)


def _cached(key: str, build: Callable[[], Any]) -> Any:
    if key not in _entries:
        _entries[key] = marshal.dumps(build())
    return marshal.loads(_entries[key])


def _checksum(content: bytes) -> bytes:
    """Covers Python's version too, so that another Python's cache reads as a damaged one."""
    return zlib.crc32(content, zlib.crc32(sys.version.encode())).to_bytes(4)


def _load(file: Path) -> dict[str, bytes]:
    try:
        saved = file.read_bytes()
    except OSError:
        return {}
    entries: dict[str, bytes] = marshal.loads(saved[4:]) if saved[:4] == _checksum(saved[4:]) else {}
    return entries if len(entries) < _MOST_ENTRIES else {}


def _save(file: Path) -> None:
    """A cache that cannot be written only costs time, and one that is half written fails its checksum."""
    content = marshal.dumps(_entries)
    with suppress(OSError):
        file.parent.mkdir(0o700, exist_ok=True)
        with open(file, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(_checksum(content) + content)
