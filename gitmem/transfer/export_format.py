"""The shape of the JSON export. What is written is redacted, and what is read is checked and redacted too."""

import math
import re
from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from gitmem.editors.json_values import texts_in
from gitmem.errors import FormatError, GitmemError
from gitmem.model import Memory, Note, Source, Step, Turn, Undone
from gitmem.project.remote_url import without_credentials
from gitmem.project.rename import MAX_NAME
from gitmem.redact import MASK, Redactor, redact
from gitmem.redact.registry import Registry
from gitmem.store import layout, optional_fields, records
from gitmem.store.optional_fields import as_dict
from gitmem.store.records import Record
from gitmem.text import one_line, printable, shorten

VERSION_KEY, VERSION = "gitmem_export", 1
MAX_NESTING = 20
MAX_NOTE_BYTES = 60 << 20
_NO_SECRET = re.compile(r"[0-9a-f]{0,12}(?:-\d{1,6})?|[a-z]{1,12}|[\d:.TZ-]{24}")  # ids, labels and times
_SAFE_PATH = re.compile(r"(?:\w[\w -]{0,80}(?<! )/){0,8}\w[\w .,()+'-]{0,200}\.md", re.IGNORECASE)
_ALIAS = re.compile(r"(?:remote|root|folder|moved|linked):\S.{0,500}")


@dataclass
class ExportedProject:
    """A project's records and description, or those of global memory."""

    branch: str
    name: str = ""
    aliases: list[str] = field(default_factory=list)
    private: bool = False  # it was not pushed to the remote that all projects share
    purges: list[str] = field(default_factory=list)  # those that it has been through
    team: list[str] = field(default_factory=list)  # what the user trusts and has muted of the team's memory
    tidied: list[str] = field(default_factory=list)  # the marks of what tidy has been through
    extra: dict[str, Any] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)


def is_export(opening: str) -> bool:
    """Whether a file that starts with this text is an export."""
    return opening.lstrip().startswith("{") and bool(re.search(rf'(?<!\\)"{VERSION_KEY}"\s*:', opening))


def as_json(part: ExportedProject, statuses: dict[str, str]) -> dict[str, Any]:
    """Returns a project's entry in the export. `statuses` are by memory id, and only for people to read."""
    memories = [record for record in part.records if isinstance(record, Memory)]
    return {
        "scope": "global" if part.branch == layout.GLOBAL else "project",
        **{name: _plain(value) for name, value in vars(part).items() if name != "records"},
        "memories": [_plain(as_dict(m)) | {"status": statuses.get(m.id, "active")} for m in memories],
        "chats": [_plain(as_dict(record)) for record in part.records if isinstance(record, Note)],
    }


def parse(export: Any, faults: list[str], secrets: Registry) -> list[ExportedProject]:
    """Reads an export's projects. A record or a project that is not sound is named in `faults` and left out."""
    if not isinstance(export, dict) or not isinstance(export.get("projects"), list):
        raise FormatError("it has no list of `projects`")
    if export.get(VERSION_KEY) != VERSION:
        raise GitmemError(
            f"This gitmem reads exports of version {VERSION}, and that is another. Upgrade gitmem."
        )
    parts = []
    for number, given in enumerate(export["projects"], 1):
        try:
            parts.append(_part(given, faults, secrets))
        except FormatError as fault:
            faults.append(f"project {number}: {fault}")
    return parts


def cleaned(record: Record, secrets: Registry) -> Record:
    """Returns a record with its secrets masked. A file that was written by hand has not been through capture."""
    given = _plain(as_dict(record))
    return record if (safe := _redacted(given, secrets)) == given else _record(type(record), safe, given)


def is_safe_path(path: str) -> bool:
    """Whether a path from an export can name a record's file, in the store and on any disk."""
    return bool(_SAFE_PATH.fullmatch(path)) and path == layout.live_path(path)


def _part(given: Any, faults: list[str], secrets: Registry) -> ExportedProject:
    if not isinstance(given, dict):
        raise FormatError("it is not an object")
    lists = {Memory: given.get("memories", []), Note: given.get("chats", [])}
    if not all(isinstance(listed, list) for listed in lists.values()):
        raise FormatError("its `memories` or `chats` is not a list")
    known = {
        name: given[name]
        for name in ("branch", "name", "aliases", "private", "purges", "extra")
        if name in given
    }
    part: ExportedProject = _typed(ExportedProject, _redacted(_plain(known), secrets), "it")
    part.team = _typed(list[str], given.get("team", []), "`team`")  # hashes, which may look like secrets
    marks = _typed(list[str], given.get("tidied", []), "`tidied`")
    part.tidied = [mark for mark in marks if re.fullmatch("[0-9a-f]{12}", mark)]
    part.name = shorten(one_line(part.name), MAX_NAME) or "project"
    part.aliases = [one_line(without_credentials(alias)) for alias in part.aliases if _ALIAS.fullmatch(alias)]
    if not part.aliases and part.branch not in (layout.GLOBAL, layout.UNFILED):
        raise FormatError("it has no `aliases`, which say what project it is")
    for kind, listed in lists.items():
        for number, entry in enumerate(listed, 1):
            try:
                plain = _plain(entry)
                part.records.append(_record(kind, _redacted(plain, secrets), plain))
            except FormatError as fault:
                faults.append(f"{'memory' if kind is Memory else 'chat'} {number} of {part.name}: {fault}")
    return part


def _record(kind: type, safe: Any, given: Any) -> Record:
    """Makes a record from its redacted fields, `safe`.

    It is rendered and parsed by the store's own code, so that only what the store can read gets into it.
    """
    record: Record = _typed(kind, safe, "it")
    if isinstance(record, Memory):
        names = [record.id, *record.supersedes, *record.disputes]
        if not all(re.fullmatch("[0-9a-f]{12}", name) for name in names):
            raise FormatError("an id is not 12 hexadecimal digits")
        keys, key = [source.id for source in record.sources], ("memory", record.id)
        record.path = record.path if record.text == given["text"] else ""  # its name has the same words
    else:
        record.chat = shorten(one_line(record.chat), 200)
        record.title, record.summary = one_line(record.title), one_line(record.summary)
        record.next_step = one_line(record.next_step)
        keys, key = (
            [turn.key.replace("-", "_") for turn in record.turns],
            ("note", layout.note_key(record.chat)),
        )
    if len(set(keys)) < len(keys) or not all(re.fullmatch(r"\w{1,80}", name) for name in keys):
        raise FormatError("two of its sources or turns have one id, or an id is not a word")
    stand_in = f"chats/{key[1]}.md" if key[0] == "note" else f"facts/{key[1]}.md"
    path = record.path if is_safe_path(record.path) and layout.key_of(record.path) == key else ""
    if len(content := records.render(record)) > MAX_NOTE_BYTES:
        raise FormatError("it is larger than 60 MB")
    if layout.key_of(stand_in) is None:
        raise FormatError("its id cannot name a file")
    record = records.parse(stand_in, content)
    record.path = path or layout.new_path(record)
    if layout.key_of(record.path) != key:
        raise FormatError("its id cannot name a file")
    return record


def _typed(kind: Any, value: Any, name: str) -> Any:
    """Converts a JSON value to a type from the model's annotations, or raises FormatError."""
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(value, dict):
        return _instance(kind, value)
    if get_origin(kind) is list and isinstance(value, list):
        return [_typed(get_args(kind)[0], item, name) for item in value]
    if kind is Undone and isinstance(value, str):
        return Undone.read(value)
    if get_origin(kind) is Literal:
        fits = value in get_args(kind)
    elif kind is float:
        fits = type(value) in (int, float)
    elif kind == int | None:
        fits = value is None or (type(value) is int and abs(value) < 10**10)
    else:
        fits = type(value) is (get_origin(kind) or kind)
    if not fits:
        raise FormatError(f"{name} has a value that does not belong there")
    return value


def _instance(kind: type, given: dict[str, Any]) -> Any:
    """Makes a dataclass from an object. A field that this version does not know is kept in `extra`."""
    types = _types(kind)
    for known in fields(kind):
        if known.name not in given and known.default is MISSING and known.default_factory is MISSING:
            raise FormatError(f"`{known.name}` is missing")
    values = {name: _typed(types[name], value, f"`{name}`") for name, value in given.items() if name in types}
    if "extra" in types:
        unknown = {name: value for name, value in given.items() if name != "status"} | values.get("extra", {})
        stored = types.keys() - {"text", "path", "title", "summary", "records"}  # these are no front matter
        values["extra"] = {
            name: value
            for name, value in unknown.items()
            if name.lower() not in stored and (name not in types or name in values.get("extra", {}))
        }
    return kind(**values)


@cache
def _types(kind: type) -> dict[str, Any]:
    optional = {known.name for known in optional_fields.of(kind)}  # they come under `extra`
    return {name: hint for name, hint in get_type_hints(kind).items() if name not in optional}


def _plain(value: Any, depth: int = 0) -> Any:
    """Converts a value to plain JSON. What YAML has and JSON lacks, such as a date, becomes text."""
    if depth > MAX_NESTING + 4:
        raise FormatError(f"it nests deeper than {MAX_NESTING}")
    if isinstance(value, dict):
        return {printable(str(name)): _plain(inner, depth + 1) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, depth + 1) for inner in value]
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if value is None or is_number else printable(str(value))


def _redacted(record: Any, secrets: Registry) -> Any:
    """Masks the secrets in every text of a JSON value, after learning them from all of it."""
    redactor = Redactor("export", registry=secrets)
    for text in [*texts_in(record), *_unknown_fields(record)]:
        if not _NO_SECRET.fullmatch(text):
            redactor.learn(text)

    def scrub(value: Any, name: str, unknown: bool) -> Any:
        if isinstance(value, dict):
            return {
                key if key in _FIELDS else redactor.scrub(key): scrub(
                    inner, key, unknown or key not in _FIELDS
                )
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [scrub(inner, name, unknown) for inner in value]
        if not isinstance(value, str):
            return value
        safe = value if _NO_SECRET.fullmatch(value) else redactor.scrub(value)
        return MASK if unknown and redact(f"{name}: {safe}") != f"{name}: {safe}" else safe

    return scrub(record, "", False)


def _unknown_fields(value: Any) -> Iterator[str]:
    """Yields each unknown field with its name, which may be all that shows its value to be secret."""
    pairs = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, inner in pairs:
        if isinstance(name, str) and name not in _FIELDS and isinstance(inner, str):
            yield f"{name}: {inner}"
        yield from _unknown_fields(inner)


_FIELDS = {
    "status",
    *(known.name for kind in (ExportedProject, Memory, Source, Note, Turn, Step) for known in fields(kind)),
}
