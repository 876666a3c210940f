"""The fields that few records have. Files list them last, and JSON under `extra`, beside any unknown fields."""

from dataclasses import Field, fields, is_dataclass
from typing import Any, TypeVar

from gitmem.model import STORED_AS, Memory, Note, Source, Turn

Stored = Memory | Source | Note | Turn
T = TypeVar("T", bound=Stored)


def of(kind: Any) -> list[Field[Any]]:
    """The optional fields of a dataclass or of an instance of one."""
    return [field for field in fields(kind) if STORED_AS in field.metadata]


def written(record: Stored) -> dict[str, Any]:
    """Those that are set, by their stored names, followed by the fields that this gitmem does not know."""
    values = {field.metadata[STORED_AS]: getattr(record, field.name) for field in of(record)}
    return {name: value for name, value in values.items() if value} | record.extra


def lifted(record: T) -> T:
    """Moves them from `extra`, where parsing left them, into their own attributes. One of a wrong type stays."""
    for field in of(record) if record.extra else ():
        name, kind = field.metadata[STORED_AS], type(getattr(record, field.name))
        if (value := record.extra.get(name)) and (kind is bool or isinstance(value, kind)):
            setattr(record, field.name, kind(record.extra.pop(name)))
    return record


def as_dict(value: Any) -> Any:
    """Like `dataclasses.asdict`, with the optional fields under `extra`."""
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
