"""The file format of a memory: front matter, the statement, then a quote from each source."""

import re
from typing import Any

from gitmem.errors import FormatError
from gitmem.model import Memory, Source, Undone, digest
from gitmem.patterns import pattern
from gitmem.store import frontmatter, layout, optional_fields
from gitmem.store.frontmatter import present, take, take_day, take_flag, take_list, take_text, take_time

MAX_BYTES = 1 << 20
_SOURCE_LINE = pattern(r"^<!-- source (\w+) -->[ \t]*$", re.MULTILINE)
# A line of a statement that would read as the start of a source or of a git conflict.
_LIKE_STRUCTURE = r"(?=\\*(?:<!-- source |<<<<<<< ))"
# Two or more of the fields that gitmem writes first, and any others up to a blank line or the dashes.
_STRAY_FIELDS = pattern(
    r"^(?:---[ \t]*\n)?((?:(?:id|kind|by|confidence): \S+\n){2,}(?:(?:\w+:|[ -] ).*\n)*)(?:---[ \t]*$)?",
    re.MULTILINE,
)


def render(memory: Memory) -> bytes:
    fields = {"id": memory.id, "kind": memory.kind, "by": memory.by, "confidence": memory.confidence}
    fields |= present(
        evidence=memory.evidence,
        until=memory.until,
        pinned=memory.pinned,
        edited=memory.edited,
        reviewed=memory.reviewed,
        undone=memory.undone,
        supersedes=memory.supersedes,
        disputes=memory.disputes,
        sources=[_source_fields(source) for source in memory.sources],
    )
    statement = re.sub(f"^{_LIKE_STRUCTURE}", r"\\", memory.text, flags=re.MULTILINE)
    quotes = [f"<!-- source {s.id} -->\n{quoted(s.quote)}" for s in memory.sources if s.quote]
    return frontmatter.join(fields | optional_fields.written(memory), "\n\n".join([statement, *quotes]))


def parse(path: str, memory_id: str, data: bytes) -> Memory:
    """Parse a memory's file, whether gitmem or a person wrote it, or raise FormatError."""
    if len(data) > MAX_BYTES:
        raise FormatError("it is larger than 1 MB")
    fields, body = split(data)
    statement, *rest = _SOURCE_LINE.split(body)
    statement = "\n\n".join(filter(None, [statement.strip(), *map(_added_text, rest[1::2])]))
    quotes = dict(zip(rest[::2], map(unquoted, rest[1::2]), strict=True))
    take(fields, "id")  # the file's name decides, so that a copy used as a template is a new memory
    named_kind = take_text(fields, "kind").lower().removesuffix("s")
    undone = Undone.read(take_text(fields, "undone"))
    if path != layout.live_path(path):  # it is under undone/
        undone = undone or Undone.FORGOTTEN
    sources = take(fields, "sources") or []
    if not isinstance(sources, list) or not all(isinstance(source, dict) for source in sources):
        raise FormatError("`sources` is not a list of sources")
    memory = Memory(
        id=memory_id,
        kind=next((kind for kind in layout.FOLDERS if kind == named_kind), layout.kind_of_folder(path)),
        text=re.sub(rf"^\\{_LIKE_STRUCTURE}", "", statement.strip(), flags=re.MULTILINE),
        by=take_text(fields, "by").lower() or "user",
        confidence=_confidence(take(fields, "confidence")),
        evidence=take_text(fields, "evidence").lower(),
        until=take_day(fields, "until"),
        pinned=take_flag(fields, "pinned"),
        edited=take_flag(fields, "edited"),
        reviewed=take_flag(fields, "reviewed"),
        supersedes=take_list(fields, "supersedes"),
        disputes=take_list(fields, "disputes"),
        undone=undone,
        sources=[optional_fields.lifted(_source(source, quotes)) for source in sources],
        path=layout.live_path(path),
        extra=fields,
    )
    if not memory.text and not memory.undone:
        raise FormatError("it has no statement")
    return optional_fields.lifted(memory)


def split(data: bytes) -> tuple[frontmatter.Fields, str]:
    """Return the fields and the body, even if a person wrote above the front matter or removed its dashes."""
    fields, body = frontmatter.split(data)
    if fields or not (stray := _STRAY_FIELDS.search(body)):
        return fields, body
    fields, _ = frontmatter.split(f"---\n{stray[1]}---\n".encode())
    return fields, f"{body[: stray.start()].strip()}\n\n{body[stray.end() :].strip()}"


def _added_text(block: str) -> str:
    """Return what a person wrote beside a source's quote, which counts as part of the statement."""
    lines = "\n".join(line for line in block.split("\n") if not line.startswith(">"))
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", lines).strip()
    return text if re.search(r"\w", text) else ""


def quoted(text: str) -> str:
    """Return a text as a Markdown block quote."""
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def unquoted(block: str) -> str:
    return "\n".join(line[1:].removeprefix(" ") for line in block.split("\n") if line.startswith(">"))


def _confidence(value: Any) -> float:
    try:
        confidence = 1.0 if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        confidence = -1
    if not 0 <= confidence <= 1:
        raise FormatError("`confidence` is not a number from 0 to 1")
    return confidence


def _source_fields(source: Source) -> frontmatter.Fields:
    names = ("id", "speaker", "said", "chat", "turn", "host", "branch", "commit", "paths", "undone")
    return present(**{name: getattr(source, name) for name in names}) | optional_fields.written(source)


def _source(fields: frontmatter.Fields, quotes: dict[str, str]) -> Source:
    source_id = take_text(fields, "id") or digest(repr(fields))
    return Source(
        id=source_id,
        speaker=take_text(fields, "speaker").lower() or "user",
        said=take_time(fields, "said"),
        chat=take_text(fields, "chat"),
        turn=take_text(fields, "turn"),
        host=take_text(fields, "host"),
        branch=take_text(fields, "branch"),
        commit=take_text(fields, "commit"),
        paths=take_list(fields, "paths"),
        undone=Undone.read(take_text(fields, "undone")),
        quote=quotes.get(source_id, ""),
        extra=fields,
    )
