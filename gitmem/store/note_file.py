"""The file format of a chat's note.

Every line of captured text is quoted or indented, so none can pose as structure.

A long chat's note is several files. The main one has the heading and the latest turns, and the earlier turns are in
numbered parts that seldom change. So one more turn rewrites one small file, however long the chat is.
"""

import json
import re
from dataclasses import dataclass, replace
from typing import cast

from gitmem.errors import FormatError
from gitmem.model import Note, Outcome, PartialNote, Step, StepKind, Turn, Undone
from gitmem.patterns import pattern
from gitmem.store import frontmatter, layout, optional_fields
from gitmem.store.frontmatter import present, take, take_list, take_text, take_time
from gitmem.store.memory_file import quoted, unquoted
from gitmem.text import one_line

PART_CHARACTERS = 16_000
# A title, summary and next step are made from at most this many of a chat's first turns, and of its last.
HEADING_TURNS = 12

_LABELS: dict[StepKind, str] = {
    "brief": "Brief",
    "say": "Agent",
    "run": "Ran",
    "edit": "Edited",
    "call": "Called",
    "todos": "To do",
}
_KINDS = {label.lower(): kind for kind, label in _LABELS.items()}
_TURNS = pattern(r"^## Turns[ \t]*$", re.MULTILINE | re.IGNORECASE)
_NEXT_STEP = pattern(r"^## Next step[ \t]*$", re.MULTILINE | re.IGNORECASE)
_TURN = pattern(r"\n### Turn (\S+)[ \t]*(?:\n+<!-- (\{.*\}) -->)?")
_LABEL = pattern(r"\n\*\*([A-Za-z ]+)\*\*(?: \((ok|failed|interrupted)(?:, exit (-?\d{1,10}))?\))?")


@dataclass(frozen=True)
class Heading:
    """The top of a note, which is all that is known of a chat without reading its turns."""

    chat: str
    title: str
    summary: str
    next_step: str
    started: str
    updated: str  # its last prompt that is still offered to the agent; empty when there is none
    branch: str  # the code branch of that prompt


def render(note: Note) -> bytes:
    """Return the note as one document, with all the turns that it has."""
    return _main_file(note, [*map(_render_turn, note.turns)], _parts_before(note))


def render_files(note: Note) -> dict[str, bytes]:
    """Return the note's files by path. For a PartialNote, these are the files from its first turn on."""
    path, number = layout.stored_path(note), _parts_before(note)
    *parts, latest = _split([*map(_render_turn, note.turns)])
    files = {layout.part_path(path, at): _part_file(note, part) for at, part in enumerate(parts, number + 1)}
    return files | {path: _main_file(note, latest, number + len(parts))}


def render_part(note: Note) -> bytes:
    """Return the numbered part that `note` was parsed from."""
    return _part_file(note, [*map(_render_turn, note.turns)])


def parse(path: str, key: str, data: bytes) -> Note:
    """Parse one file. If the note has others, the result is a PartialNote with only this file's turns."""
    return parse_with_heading(path, key, data)[0]


def parse_with_heading(path: str, key: str, data: bytes) -> tuple[Note, Heading]:
    """Parse one file, and also return its heading. That describes the whole chat if it is the note's main file."""
    fields, body = frontmatter.split(data)
    top, *turns = _TURNS.split(body, maxsplit=1)
    heading = _heading(key, fields, top)
    _, *parts = _TURN.split("".join(turns))
    earlier, drawn_from = take_text(fields, "parts"), take_text(fields, "drawn_from").split()
    note = Note(
        chat=heading.chat,
        host=take_text(fields, "host"),
        forked_from=take_text(fields, "forked_from"),
        title=heading.title,
        summary=heading.summary,
        next_step=heading.next_step,
        closed_steps=take_list(fields, "closed_steps"),
        kept_out=take_list(fields, "kept_out"),
        turns=[_parse_turn(*parts[at : at + 3]) for at in range(0, len(parts), 3)],
        path=layout.live_path(layout.main_file(path)),
        extra=fields,
    )
    optional_fields.lifted(note)
    if number := layout.part_number(path):
        note = PartialNote(**vars(note), parts_before=number - 1)
    elif re.fullmatch(r"[1-9]\d{0,5}", earlier):
        note = PartialNote(
            **vars(note), parts_before=int(earlier), began=heading.started, drawn_from=drawn_from
        )
    return note, heading


def join(pieces: list[Note]) -> Note:
    """Make one note of its parsed files, given in reading order. The last has the heading."""
    main, turns = pieces[-1], dict[str, Turn]()
    for turn in (turn for piece in pieces for turn in piece.turns):
        if turn.key not in turns or turn.hidden:  # a file that was copied by hand must not revive a turn
            turns[turn.key] = turn
    extra = {name: value for piece in pieces for name, value in piece.extra.items()}
    main = replace(main, unreadable="\n".join(piece.unreadable for piece in pieces if piece.unreadable))
    if isinstance(main, PartialNote) and (skipped := _parts_before(pieces[0])):
        return replace(main, turns=[*turns.values()], extra=extra, parts_before=skipped)
    whole = Note(**{name: getattr(main, name) for name in vars(Note(""))})
    return replace(whole, turns=[*turns.values()], extra=extra)


def _parts_before(note: Note) -> int:
    return note.parts_before if isinstance(note, PartialNote) else 0


def _split(turns: list[str]) -> list[list[str]]:
    """Group rendered turns into full parts, then the rest for the main file. Adding a turn changes no full part."""
    parts: list[list[str]] = [[]]
    size, left = 0, sum(map(len, turns))
    for turn in turns:
        if size >= PART_CHARACTERS and left >= PART_CHARACTERS:
            parts.append([])
            size = 0
        parts[-1].append(turn)
        size, left = size + len(turn), left - len(turn)
    return parts


def _part_file(note: Note, turns: list[str]) -> bytes:
    return frontmatter.join({"chat": note.chat}, "\n\n".join(["## Turns", *turns]))


def _main_file(note: Note, turns: list[str], parts: int) -> bytes:
    spoken = [turn for turn in note.turns_with_opening if turn.prompt and not turn.hidden]
    last = spoken[-1] if spoken else Turn("", "")
    fields = present(
        chat=note.chat,
        host=note.host,
        forked_from=note.forked_from,
        started=note.started,
        updated=last.said,
        branch=last.branch,
        closed_steps=note.closed_steps,
        kept_out=note.kept_out,
        parts=parts,
        drawn_from=" ".join(_drawn_from(note, spoken)) if parts else "",
    )
    blocks = [f"# {note.title}".rstrip(), _escaped(note.summary), "## Next step", _escaped(note.next_step)]
    blocks += ["## Turns", "The earlier turns are in the folder beside this file." if parts else "", *turns]
    return frontmatter.join(fields | optional_fields.written(note), "\n\n".join(filter(None, blocks)))


def _drawn_from(note: Note, spoken: list[Turn]) -> list[str]:
    """Return the keys of the turns behind the heading. A purge rewrites each file alone, so it needs them."""
    if isinstance(note, PartialNote) and not note.opening:
        return note.drawn_from
    return list(dict.fromkeys(turn.key for turn in spoken[:HEADING_TURNS] + spoken[-HEADING_TURNS:]))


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
    # With ">" escaped, no value can end the HTML comment.
    comment = json.dumps(fields | optional_fields.written(turn)).replace(">", "\\u003e")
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
        hidden=Undone.read(take_text(fields, "hidden")),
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
    return optional_fields.lifted(turn)
