"""The marked block that carries the team's general rules in AGENTS.md, for agents that have no gitmem."""

import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from gitmem.editors.settings import encoding
from gitmem.errors import FormatError, GitmemError
from gitmem.model import Memory
from gitmem.store.catalog import Entry
from gitmem.team.view import replaced_among
from gitmem.text import TEAM_BLOCK, TEAM_BLOCK_END, TEAM_BLOCK_START, as_rule_text, one_line

USUAL_FILES = ("AGENTS.md", "CLAUDE.md")  # a block in these is found without being named
SETTINGS = ".gitmem/team.toml"
_OPENING = f"{TEAM_BLOCK_START} Written from .gitmem/memory/ by `gitmem team agents-md`. Change it there. -->"


def lines_for(memories: Iterable[Memory]) -> list[str]:
    """Return the block: every rule, decision and fact that is bound to no file and that nothing replaces.

    It depends on the files alone, and not on today's date, or a check would begin to fail overnight. Lines are in
    the order of their ids, which scatters new ones, so that two branches seldom change the same place.
    """
    memories = sorted(memories, key=lambda memory: memory.id)
    replaced = replaced_among(memories)
    general = (
        line_for(memory.text, memory.until)
        for memory in memories
        if memory.kind != "lesson" and memory.id not in replaced
        if not any(source.paths or source.code for source in memory.sources)
    )
    return [_OPENING, "## Team conventions", "", *dict.fromkeys(general), TEAM_BLOCK_END]


def line_for(text: str, until: str) -> str:
    return f"- {as_rule_text(text).replace('-->', '--›')}" + (f" (until {until})" if until else "")


def listed_in(text: str, entries: list[Entry]) -> list[str]:
    """Return the ids of the memories that a block in this text has. The author's own copy of one counts too."""
    listed = {item for block in TEAM_BLOCK.findall(text) for item in items_in(block)}
    sure = (entry for entry in entries if listed and entry.status == "active")
    return [entry.id for entry in sure if one_line(line_for(entry.text, entry.until))[2:] in listed]


def items_in(block: str) -> list[str]:
    """Return a block's rules. A formatter may have wrapped them, spaced them out or changed their bullets."""
    return [one_line(item) for item in re.split(r"(?m)^[-*+] ", block.removesuffix(TEAM_BLOCK_END))[1:]]


def named_files(top: Path) -> list[str]:
    """Return the files that the team has named for the block."""
    text = encoding.read(_inside(top, SETTINGS)) or ""
    try:
        names = tomllib.loads(text.removeprefix(encoding.BOM)).get("agent_files", [])
    except (tomllib.TOMLDecodeError, RecursionError):
        raise FormatError(f"{SETTINGS} is not TOML. Mend it, or delete it.") from None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise FormatError(f'`agent_files` in {SETTINGS} is not a list such as ["docs/agents.md"]. Mend it.')
    return names


def files_with_block(top: Path) -> list[str]:
    """Return the files that should have the block: those that were named, and the usual ones that have a marker."""
    usual = [name for name in USUAL_FILES if not (top / name).is_symlink() and _has_marker(top / name)]
    return list(dict.fromkeys([*usual, *named_files(top)]))


def is_kept(top: Path) -> bool:
    """Whether the team keeps a block anywhere."""
    return os.path.lexists(top / SETTINGS) or bool(files_with_block(top))


def outdated_at(top: Path, name: str, lines: list[str]) -> int:
    """Return the number of the line on which a file's block begins, or 0 if it has just these rules."""
    text = encoding.read(_inside(top, name)) or ""
    if not (found := _block_in(text, name)):
        return 1
    is_current = items_in(found[0]) == items_in("\n".join(lines))
    return 0 if is_current else text.count("\n", 0, found.start()) + 1


def write(top: Path, name: str, lines: list[str], may_add: bool) -> bool:
    """Put the block in a file, and return whether that changed it. Every byte outside the block stays as it is."""
    file = _inside(top, name)
    text = encoding.read(file) or ""
    newline = "\r\n" if "\r\n" in text else "\n"
    block = newline.join(lines)
    if found := _block_in(text, name):
        changed = text[: found.start()] + block + text[found.end() :]
    elif may_add:
        gap = newline * (1 if text.endswith("\n") else 2) if text.strip(encoding.BOM) else ""
        changed = text + gap + block + newline
    else:
        raise GitmemError(f"{name} has lost its block. `gitmem team agents-md {name}` adds it again.")
    if changed != text:
        encoding.write(file, changed, 0o644)
    return changed != text


def remember_file(top: Path, name: str) -> None:
    """Record a file in the team's settings, unless its block would be found anyway."""
    if name not in files_with_block(top):
        import tomlkit

        file = _inside(top, SETTINGS)
        settings = tomlkit.parse((encoding.read(file) or "").removeprefix(encoding.BOM))
        settings["agent_files"] = [*named_files(top), name]
        encoding.write(file, tomlkit.dumps(settings), 0o644)


def _has_marker(file: Path) -> bool:
    return file.is_file() and TEAM_BLOCK_START.encode() in file.read_bytes()


def _block_in(text: str, name: str) -> re.Match[str] | None:
    found = TEAM_BLOCK.search(text)
    if not text.count(TEAM_BLOCK_START) == text.count(TEAM_BLOCK_END) == (1 if found else 0):
        raise FormatError(
            f"{name} does not have one start and one end of gitmem's block. Mend or delete the markers."
        )
    return found


def _inside(top: Path, name: str) -> Path:
    """Return a file of the checkout. A link is followed only to another of its files, as AGENTS.md often is one."""
    file = Path(os.path.realpath(top / name)) if "\0" not in name else top.parent
    if not file.is_relative_to(top) or ".git" in map(str.lower, file.relative_to(top).parts):
        raise FormatError(f"{name} is not among this repository's files, so it was left alone. Name another.")
    return file
