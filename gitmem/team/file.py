"""The format of a team file: optional front matter, then the statement. docs/format.md lists the fields.

Anyone who can commit may have written one. So nothing in it can pin a memory or widen its scope, and its statement
comes out as one redacted line that poses as nothing else.
"""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

from gitmem.errors import FormatError
from gitmem.failures import error_marks, pasted_error, signatures
from gitmem.model import RULES_CONFIDENCE, Evidence, Kind, Memory, Source, digest, today
from gitmem.patterns import pattern
from gitmem.redact import private, redact
from gitmem.redact.scan import secrets_in
from gitmem.store import frontmatter, layout
from gitmem.store.anchors import anchors_in, store_anchors
from gitmem.store.frontmatter import Fields, present, take, take_day, take_list, take_text
from gitmem.team.folder import FOLDER
from gitmem.text import one_line, printable, sanitized, slug, visible

MAX_BYTES = 16_000
MAX_STATEMENT = 2000
MOST_PATHS = 20
_KINDS: dict[str, tuple[Kind, Evidence]] = {
    "rule": ("preference", ""),
    "preference": ("preference", ""),
    "convention": ("preference", ""),
    "decision": ("decision", ""),
    "fact": ("fact", ""),
    "fix": ("lesson", "confirmed"),
    "lesson": ("lesson", "confirmed"),
    "dead end": ("lesson", "failed"),
}
_NAMED_ID = pattern(rf"(?i)(?:^|[-/])({layout.TEAM_ID}[0-9a-f]{{11}})\.\w+$")
_ERROR_MARKS = pattern(r"[0-9a-f]{8}(?: [0-9a-f]{8})*")
_OUTSIDE = pattern(r"^(?:/|~|[A-Za-z]:|\.\.(?:/|$))")
_COMMENT = pattern(r"(?s)(`[^`\n]*`)|<!--.*?-->")
_HEADING = pattern(r" {0,3}#{1,6}[ \t]+(.*)")
_LAYOUT = pattern(r"\s*(?:[-=*_]{3,}|(?:```|~~~)[\w+-]*)\s*")  # a rule, an underline or a fence
_ITEM = pattern(r"\s*(?:[-*+]|\d{1,2}[.)])\s+(.*)")


def ids_of(paths: Iterable[str]) -> dict[str, str]:
    """Return each file's id: the one in its name or, if it has none or that is taken, a hash of its path."""
    by_id: dict[str, str] = {}
    for path in paths:
        named = _NAMED_ID.search(path)
        name = named[1].lower() if named else new_id(unicodedata.normalize("NFC", path))
        while name in by_id:
            name = new_id(name, path)
        by_id[name] = path
    return {path: name for name, path in by_id.items()}


def new_id(*parts: str) -> str:
    return layout.TEAM_ID + digest("team", *parts, length=11)


def new_path(memory: Memory) -> str:
    """Name a file by its opening words, but by fewer where they and the id would look like a token."""
    names = ("-".join(filter(None, [slug(memory.text, length), memory.id])) for length in (40, 30, 20, 10))
    return f"{FOLDER}/{next((name for name in names if redact(name) == name), memory.id)}.md"


def shown(path: str) -> str:
    """Return a file's path as it may be printed. It differs if it holds a secret, which an id is not."""
    words = _NAMED_ID.sub("", path).removeprefix(FOLDER)
    return printable(path if not words or redact(words) == words else redact(path))


def read(top: Path, path: str) -> bytes:
    """Return the content of a file that `folder.Listing` has found, or raise FormatError."""
    careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)  # it may have been swapped since
    try:
        with open(top / path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FormatError(f"it cannot be read ({error.strerror})") from None
    if len(data) > MAX_BYTES:
        raise FormatError(f"it is larger than {MAX_BYTES // 1000} KB")
    return data


def parse(path: str, memory_id: str, data: bytes) -> Memory:
    """Parse a team file, whether gitmem or a person wrote it, or raise a FormatError that quotes none of it.

    The memory's `extra` has `errors` and `origin`, and under `unknown` the names of the fields that mean nothing.
    """
    try:
        fields, body = frontmatter.split(data)
    except FormatError as fault:
        raise FormatError(re.sub(r"(?s)(?<=YAML): .*", "", str(fault))) from None
    if shown(path) != path:
        raise FormatError("its name holds a secret")
    text = _statement(body)
    errors = [
        marks for line in take_list(fields, "errors") + take_list(fields, "error") if (marks := _marks(line))
    ]
    kind, evidence = _kind(fields, path, quotes_error=bool(errors or pasted_error(text)))
    day = take_day(fields, "date")
    said = f"{day}T12:00:00.000Z" if "" < day <= today() else ""  # noon is the same day nearly everywhere
    source = Source(memory_id, "team", said, paths=_paths(fields))
    _take_anchors(fields, source)
    memory = Memory(memory_id, kind, text, "team", RULES_CONFIDENCE, evidence, sources=[source], path=path)
    memory.until = take_day(fields, "until")
    memory.supersedes = [named.lower() for named in _listed(fields, "replaces") if _is_id(named)]
    origin = take_text(fields, "origin")
    memory.extra = present(
        errors=errors,
        origin=origin if re.fullmatch(r"[0-9a-f ]{1,40}", origin) else "",
        unknown=[sanitized(redact(str(name)))[:40] for name in fields],
    )
    return memory


def render(memory: Memory) -> bytes:
    (source,) = memory.sources
    fields = present(
        kind=memory.kind,
        evidence=memory.evidence,
        date=source.said and date.fromisoformat(source.said[:10]),
        paths=source.paths,
        until=memory.until and date.fromisoformat(memory.until),
        replaces=memory.supersedes,
        code=source.code,
    )
    # Rendered Markdown would hide a comment from a reviewer.
    return frontmatter.join(fields | memory.extra, memory.text.replace("<!--", "<\\!--"))


def secret_lines(text: str) -> list[int]:
    """Return the numbers of the lines on which a secret or a private block begins."""
    return sorted({text.count("\n", 0, start) + 1 for start, _ in [*secrets_in(text), *private.blocks(text)]})


def _statement(body: str) -> str:
    """Join a body's lines into one. A heading becomes its opening words, and list items become sentences."""
    body = redact(visible(_COMMENT.sub(lambda found: found[1] or "", body)))
    parts: list[str] = []
    for line in body.split("\n"):
        if heading := _HEADING.fullmatch(line):
            title = heading[1].rstrip("# \t")
            parts.append(f"{title}:" if title[-1:].isalnum() else title)
        elif (item := _ITEM.fullmatch(line)) and not _LAYOUT.fullmatch(line):
            if parts and parts[-1][-1:].isalnum():
                parts[-1] += ";"
            parts.append(item[1].strip())
        elif line.strip() and not _LAYOUT.fullmatch(line):
            parts.append(line.strip())
    text = sanitized(" ".join(parts)).removesuffix(":").replace("<\\!--", "<!--")
    if not re.search(r"\w", text.replace("[secret]", "").replace("[private]", "")):
        raise FormatError("it has no statement")
    if len(text) > MAX_STATEMENT:
        raise FormatError(f"its statement is longer than {MAX_STATEMENT:,} characters")
    return text


def _kind(fields: Fields, path: str, quotes_error: bool) -> tuple[Kind, Evidence]:
    """Return the kind that the field or the folder names. Else it is a fix if it quotes an error, or a rule."""
    named, folder = (
        re.sub(r"(?<=x)es$|s$", "", re.sub(r"[-_]", " ", name.lower()))
        for name in (take_text(fields, "kind"), path.split("/")[-2])
    )
    if named and named not in _KINDS:
        raise FormatError("`kind` is not rule, decision, fact, fix or dead end")
    kind, evidence = _KINDS.get(named) or _KINDS.get(folder) or _KINDS["fix" if quotes_error else "rule"]
    given = take_text(fields, "evidence").lower()
    if evidence == "confirmed" and given in ("proven", "failed"):
        return kind, "proven" if given == "proven" else "failed"
    return kind, evidence


def _listed(fields: Fields, *names: str) -> list[str]:
    """Return the items of a YAML list, or of one line with commas."""
    values: list[Any] = [take(fields, name) for name in names]
    lists = (value if isinstance(value, list) else str(value).split(",") for value in values if value)
    return [text for items in lists for item in items if (text := one_line(printable(str(item))))]


def _is_id(text: str) -> bool:
    if not re.fullmatch(rf"(?i){layout.TEAM_ID}[0-9a-f]{{7,11}}", text):
        raise FormatError("`replaces` is not the id of a team memory, as `gitmem list` shows it")
    return True


def _paths(fields: Fields) -> list[str]:
    paths = [posixpath.normpath(path.replace("\\", "/")) for path in _listed(fields, "paths", "path", "for")]
    if len(paths) > MOST_PATHS or any(map(_OUTSIDE.match, paths)):
        raise FormatError(
            f"`paths` is not a list of at most {MOST_PATHS} paths from the top of the repository"
        )
    return [path for path in dict.fromkeys(paths) if path != "." and _is_plain(path)]


def _take_anchors(fields: Fields, source: Source) -> None:
    code = take(fields, "code")
    written = anchors_in(Source("", code=code[:MOST_PATHS])) if isinstance(code, list) else []
    store_anchors(source, [each for each in written if _is_plain(each.path) and _is_plain(each.symbol)])


@lru_cache(4096)  # many files name the same paths
def _is_plain(name: str) -> bool:
    """Whether a path or a symbol may be shown to the agent as it is."""
    return not name or (len(name) <= 300 and sanitized(name) == name == redact(name))


def _marks(error: str) -> str:
    """Return an error as hashes. `share` writes those, while a person pastes the line itself."""
    return error if _ERROR_MARKS.fullmatch(error) else " ".join(error_marks(signatures(f"error: {error}")))
