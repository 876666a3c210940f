"""Parses the model's text into a bounded list of operations. Nothing in it is believed yet."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gitmem.llm.failures import BadAnswer
from gitmem.text import one_line, printable

MAX_BYTES = 1 << 20
MOST_OPERATIONS = 16
_LONGEST_FIELD = 2000


@dataclass(frozen=True)
class Reply:
    """The model's raw text, and the tokens that the call used if the server said."""

    text: str
    tokens: int = 0


@dataclass(frozen=True)
class Operation:
    """One change that the model asks for. `prompt.INSTRUCTIONS` explains the fields."""

    op: str
    id: str
    kind: str
    text: str
    turn: str
    quote: str
    scope: str
    evidence: str


@dataclass(frozen=True)
class Answer:
    """All that the model said about one request."""

    operations: list[Operation]
    title: str
    summary: str
    next_step: Operation | None


def parse(text: str, scrub: Callable[[str], str]) -> Answer:
    """Parse a reply, passing what may be stored through `scrub`. Raises BadAnswer if it is unusable."""
    fields = _object_in(text)
    listed, next_step = fields.get("operations"), fields.get("next_step")
    if not isinstance(listed, list):
        raise BadAnswer("The model's JSON had no list of operations.")
    return Answer(
        [_operation(item, scrub) for item in listed[:MOST_OPERATIONS] if isinstance(item, dict)],
        scrub(_field(fields, "title")),
        scrub(_field(fields, "summary")),
        _operation(next_step, scrub) if isinstance(next_step, dict) else None,
    )


def _object_in(text: str) -> dict[str, Any]:
    """Find the JSON among the model's thoughts, fences and polite lines. If cut short, it is never mended."""
    text = text.partition("</think>")[2] if text.lstrip().startswith("<think>") else text
    if "{" not in text:
        raise BadAnswer("The model answered in prose, not JSON.")
    fenced = re.search(r"^```(?:json)?\s*?\n(\{.*?)^```", text[:100_000], re.DOTALL | re.MULTILINE)
    try:
        found = json.loads(fenced[1] if fenced else text[text.index("{") : text.rfind("}") + 1], strict=False)
    except (ValueError, RecursionError):
        raise BadAnswer("The model's JSON was cut short or malformed.") from None
    return dict(found)


def _operation(item: dict[str, Any], scrub: Callable[[str], str]) -> Operation:
    labels = {name: _field(item, name).lower() for name in ("op", "id", "kind", "turn", "scope", "evidence")}
    return Operation(**labels, text=scrub(_field(item, "text")), quote=_field(item, "quote"))


def _field(fields: dict[str, Any], name: str) -> str:
    """Return a field as one line. A long one is dropped: half a secret would no longer be recognised."""
    value = fields.get(name)
    text = one_line(printable(str(value))) if isinstance(value, str | int) else ""
    return text if len(text) <= _LONGEST_FIELD else ""
