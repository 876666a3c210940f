"""The fields that few records have, which `gitmem.model` declares with a stored name.

Files list them last. JSON output has them under `extra`, beside any fields that this gitmem does not know.
"""

from dataclasses import Field, fields, is_dataclass
from typing import Any, TypeVar

from gitmem.model import PART_OF_TEXT, STORED_AS, Memory, Note, Source, Turn

Stored = Memory | Source | Note | Turn
T = TypeVar("T", bound=Stored)


def of(kind: Any) -> list[Field[Any]]:
    """Return the optional fields of a dataclass, or of an instance of one."""
    return [field for field in fields(kind) if STORED_AS in field.metadata]


def written(record: Stored) -> dict[str, Any]:
    """Return the optional fields that are set, by their stored names, followed by the unknown fields."""
    values = {
        field.metadata[STORED_AS]: getattr(record, field.name)
        for field in of(record)
        if _holds(record, field, getattr(record, field.name))
    }
    return {name: value for name, value in values.items() if value} | record.extra


def lifted(record: T) -> T:
    """Move optional fields from `extra`, where parsing left them, to their attributes. One of a wrong type stays."""
    for field in of(record) if record.extra else ():
        name, kind = field.metadata[STORED_AS], type(getattr(record, field.name))
        if (
            (value := record.extra.get(name))
            and (kind is bool or isinstance(value, kind))
            and _holds(record, field, value)
        ):
            setattr(record, field.name, kind(record.extra.pop(name)))
    return record


def _holds(record: Stored, field: Field[Any], value: Any) -> bool:
    """A part of a memory's text must not outlive an edit of the text, or the masking of a secret in it."""
    return PART_OF_TEXT not in field.metadata or (isinstance(record, Memory) and value in record.text)


def as_dict(value: Any) -> Any:
    """Convert like `dataclasses.asdict`, but with the optional fields under `extra`."""
    if isinstance(value, list):
        return [as_dict(item) for item in value]
    if not is_dataclass(value):
        return value
    plain = {
        field.name: as_dict(getattr(value, field.name))
        for field in fields(value)
        if STORED_AS not in field.metadata
    }
    return plain | {"extra": written(value)} if isinstance(value, Stored) else plain
