"""A chat note as Markdown. Every line of captured text is quoted or indented, so none can pose as structure."""

import json
import re
from dataclasses import dataclass
from typing import cast

from gitmem.errors import FormatError
from gitmem.model import Note, Outcome, Step, StepKind, Turn
from gitmem.store import frontmatter, layout
from gitmem.store.frontmatter import present, take, take_list, take_text, take_time
from gitmem.store.memory_file import quoted, unquoted
from gitmem.text import one_line

_LABELS: dict[StepKind, str] = {
    "say": "Agent",
    "run": "Ran",
    "edit": "Edited",
    "call": "Called",
    "todos": "To do",
}
_KINDS = {label.lower(): kind for kind, label in _LABELS.items()}
_TURNS = re.compile(r"^## Turns[ \t]*$", re.MULTILINE | re.IGNORECASE)
_NEXT_STEP = re.compile(r"^## Next step[ \t]*$", re.MULTILINE | re.IGNORECASE)
_TURN = re.compile(r"\n### Turn (\S+)[ \t]*(?:\n+<!-- (\{.*\}) -->)?")
_LABEL = re.compile(r"\n\*\*([A-Za-z ]+)\*\*(?: \((ok|failed|interrupted)(?:, exit (-?\d{1,10}))?\))?")


@dataclass(frozen=True)
class Heading:
    """What is known of a chat without reading its turns."""

    chat: str
    title: str
    summary: str
    next_step: str
    started: str
    updated: str  # its last prompt that is still offered to the agent; empty when there is none
    branch: str


def render(note: Note) -> bytes:
    last = next((turn for turn in reversed(note.turns) if turn.prompt and not turn.hidden), Turn("", ""))
    fields = present(
        chat=note.chat,
        host=note.host,
        started=note.started,
        updated=last.said,
        branch=last.branch,
        closed_steps=note.closed_steps,
        kept_out=note.kept_out,
    )
    parts = [f"# {note.title}".rstrip(), _escaped(note.summary), "## Next step", _escaped(note.next_step)]
    parts += ["## Turns", *map(_render_turn, note.turns)]
    return frontmatter.join(fields | note.extra, "\n\n".join(filter(None, parts)))


def parse(path: str, key: str, data: bytes) -> Note:
    fields, body = frontmatter.split(data)
    top, *turns = _TURNS.split(body, maxsplit=1)
    heading = _heading(key, fields, top)
    _, *parts = _TURN.split("".join(turns))
    return Note(
        chat=heading.chat,
        host=take_text(fields, "host"),
        title=heading.title,
        summary=heading.summary,
        next_step=heading.next_step,
        closed_steps=take_list(fields, "closed_steps"),
        kept_out=take_list(fields, "kept_out"),
        turns=[_parse_turn(*parts[at : at + 3]) for at in range(0, len(parts), 3)],
        path=layout.live_path(path),
        extra=fields,
    )


def parse_heading(key: str, data: bytes) -> Heading:
    fields, body = frontmatter.split(data.partition(b"\n## Turns")[0])
    return _heading(key, fields, _TURNS.split(body, maxsplit=1)[0])


def _heading(key: str, fields: frontmatter.Fields, top: str) -> Heading:
    about, *next_step = _NEXT_STEP.split(top, maxsplit=1)
    title, _, summary = about.strip().partition("\n")
    return Heading(
        chat=take_text(fields, "chat") or key,
        title=one_line(title.removeprefix("#")),
        summary=_unescaped(summary),
        next_step=_unescaped("".join(next_step)),
        started=take_time(fields, "started"),
        updated=take_time(fields, "updated"),
        branch=take_text(fields, "branch"),
    )


def _escaped(line: str) -> str:
    return "\\" + line if line.startswith(("#", "\\", "<", "```", "~~~")) else line


def _unescaped(text: str) -> str:
    return one_line(text.lstrip().removeprefix("\\"))


def _indented(text: str) -> str:
    return "    " + text.replace("\n", "\n    ")


def _unindented(block: str) -> str:
    return "\n".join(line[4:] for line in block.split("\n") if line.startswith("    "))


def _render_turn(turn: Turn) -> str:
    fields = present(
        said=turn.said,
        ended=turn.ended,
        hidden=turn.hidden,
        branch=turn.branch,
        commit=turn.commit,
        generation=turn.generation,
        events=" ".join(turn.events),
    )
    comment = json.dumps(fields | turn.extra).replace(">", "\\u003e")
    parts = [f"### Turn {turn.key}\n<!-- {comment} -->"]
    if turn.prompt:
        parts += ["**User**", quoted(turn.prompt)]
    for step in turn.steps:
        code = "" if step.exit_code is None else f", exit {step.exit_code}"
        parts.append(
            f"**{_LABELS[step.kind]}**" + ("" if step.outcome == "unknown" else f" ({step.outcome}{code})")
        )
        parts.append(quoted(step.text) if step.kind == "say" else _indented(step.text))
        if step.detail:
            parts += ["**Ids**" if step.kind == "todos" else "**Output**", _indented(step.detail)]
    return "\n\n".join(parts)


def _parse_turn(key: str, comment: str | None, body: str) -> Turn:
    try:
        fields = json.loads(comment or "{}")
    except (ValueError, RecursionError):
        raise FormatError(f"the comment under turn {key} is not JSON") from None
    turn = Turn(
        key,
        prompt="",
        said=take_time(fields, "said"),
        ended=take_text(fields, "ended"),
        hidden=take_text(fields, "hidden"),
        branch=take_text(fields, "branch"),
        commit=take_text(fields, "commit"),
        generation=take_text(fields, "generation"),
        events=str(take(fields, "events") or "").split(),
        extra=fields,
    )
    _, *parts = _LABEL.split(body)
    for at in range(0, len(parts), 4):
        label, outcome, code, block = parts[at : at + 4]
        if label.lower() == "user":
            turn.prompt = unquoted(block)
        elif kind := _KINDS.get(label.lower()):
            text = unquoted(block) if kind == "say" else _unindented(block)
            turn.steps.append(
                Step(kind, text, "", cast(Outcome, outcome or "unknown"), int(code) if code else None)
            )
        elif turn.steps:
            turn.steps[-1].detail = _unindented(block)
    return turn
