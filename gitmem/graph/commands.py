"""Reads command lines for the programs that they run, and the libraries that they add or remove."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from gitmem.graph import facts
from gitmem.graph.facts import PROJECT, Entity, Facts, Row

_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_LAUNCHER = re.compile(r"sudo|time|env|\w+=\S*")
_RUNNERS = ("run", "exec", "dlx", "-m")
_MANAGER = re.compile(
    r"(?:python3? -m |uv )?(?:pip3?|uv|poetry|pdm|pipenv|conda|npm|pnpm|yarn|bun|cargo|go|composer|bundle)"
    r"(?: (?:--filter|-F|workspace) \S+)? (add|install|i|get|require|remove|uninstall|rm) (.+)"
)
_TAKES_VALUE = re.compile(
    r"-[rcefinptwCF]|--(?:requirement|constraint|editable|group|extra|extras|optional|features|filter|workspace"
    r"|prefix|registry|target|package|python|source|with|without|only|path|git|branch|tag|name|channel|omit"
    r"|(?:extra-)?index(?:-url)?|find-links|trusted-host|no-binary|only-binary|cache-dir|loglevel|dir|cwd)"
)
_NOT_THE_PROJECTS = {"-g", "--global", "--dry-run", "--help", "-h"}
_INSTALL_PROGRAMS = {("go", "install"), ("cargo", "install"), ("cargo", "uninstall")}
_PACKAGE = re.compile(r"((?:@[\w.-]+/)?[A-Za-z][\w.-]*(?:/[\w.-]+)*)(?:\[[\w,-]*\])?(?:[@=<>~!^:](?!//).*)?")
_A_FILE = re.compile(r"\.(?:txt|whl|gz|tgz|zip|toml|json|ya?ml)$|/\.\.\.$")


def derive(found: Facts, turns: list[list[Row]], memories: list[Row]) -> None:
    """Record the libraries that a chat's commands added, removed and exchanged."""
    for turn in turns:
        first: dict[Entity, bool] = {}
        last: dict[Entity, tuple[Row, bool]] = {}
        for item in turn:
            if item.kind == "shell" and item.evidence in ("ok", "unknown"):
                for name, is_added in library_changes(item.text.partition("\n")[0]):
                    library = facts.technology(name, "library")
                    first.setdefault(library, is_added)
                    last[library] = (item, is_added)
        # Removed and added again is a repair; added and removed again is a trial.
        changed = {library: change for library, change in last.items() if change[1] == first[library]}
        added = {library: item for library, (item, is_added) in changed.items() if is_added}
        removed = {library: item for library, (item, is_added) in changed.items() if not is_added}
        for library, item in added.items():
            found.mention(library, item, "adopted")
            found.link(PROJECT, "depends_on", library, item)
        for library, item in removed.items():
            found.mention(library, item, "dropped")
        if removed:
            _replacements(found, turn, added, removed, memories)


def _replacements(
    found: Facts,
    turn: list[Row],
    added: dict[Entity, Row],
    removed: dict[Entity, Row],
    memories: list[Row],
) -> None:
    """Link a removed library to its successor, where it is plain what took the place of what."""
    new, old = ([each for each in side if not each.name.startswith("@types/")] for side in (added, removed))
    if len(old) != 1:
        return
    if len(new) == 1:
        asked = [item for item in turn if item.kind == "prompt"][:1]
        found.link(new[0], "supersedes", old[0], *asked, added[new[0]])
    for memory in memories:
        if memory.turn == turn[0].turn and memory.kind in ("decision", "preference"):
            found.mention(facts.memory(memory), memory)
            found.link(facts.memory(memory), "supersedes", old[0], memory)


def programs(command: str) -> Iterator[str]:
    """Yield the programs that a command line runs. `uv run pytest` gives both."""
    for first, *rest in _parts(command):
        yield first
        if first in ("npx", "uvx", "bunx"):
            yield from rest[:1]
        elif rest and rest[0] in _RUNNERS:
            yield from rest[1:2]


def library_changes(command: str) -> Iterator[tuple[str, bool]]:
    """Yield each library that a command line adds or removes, and whether it was added."""
    for words in _parts(command):
        match = _MANAGER.match(" ".join(words))
        if not match or _NOT_THE_PROJECTS.intersection(words) or (words[0], match[1]) in _INSTALL_PROGRAMS:
            continue
        arguments = match[2].split()
        for before, argument in zip(["", *arguments], arguments, strict=False):
            if argument.startswith(("#", ">", "2>")):
                break
            package = None if _TAKES_VALUE.fullmatch(before) else _PACKAGE.fullmatch(argument.strip("'\""))
            if package and not _A_FILE.search(package[1]):
                yield package[1], match[1] not in ("remove", "uninstall", "rm")


def _parts(command: str) -> Iterator[list[str]]:
    unquoted = re.sub(r"\"[^\"]* [^\"]*\"|'[^']* [^']*'", "''", command)  # a message may quote a command
    for part in _SEPARATOR.split(unquoted):
        if words := list(dropwhile(_LAUNCHER.fullmatch, part.split())):
            yield words
