"""What a command line shows: the programs it runs, and the libraries it adds or removes."""

import re
from collections.abc import Iterator
from itertools import dropwhile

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


def programs(command: str) -> Iterator[str]:
    """`uv run pytest` gives both."""
    for first, *rest in _parts(command):
        yield first
        if first in ("npx", "uvx", "bunx"):
            yield from rest[:1]
        elif rest and rest[0] in _RUNNERS:
            yield from rest[1:2]


def library_changes(command: str) -> Iterator[tuple[str, bool]]:
    """Each library, and whether it was added."""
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
