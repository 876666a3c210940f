"""Cursor's `Transcripts`: JSONL, or plain text from older releases."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from gitmem.editors import folder_names, notices
from gitmem.editors.cursor import plain_text
from gitmem.editors.events import Activity, Author, Transcript
from gitmem.editors.json_values import list_in, object_in, parse_object, text_in
from gitmem.editors.rows import rows, start_of
from gitmem.editors.tool_calls import add_call
from gitmem.errors import FormatError
from gitmem.model import Step, stamp
from gitmem.patterns import pattern

MAX_BYTES = 200 << 20
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIMESTAMP = pattern(
    r"<timestamp>\w+, (\w{3})\w* (\d+), (\d{4}), (\d+):(\d\d)\s?([AP]M)? \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)"
)
_EDITOR_BLOCK = pattern(r"\s*<([a-z]+(?:_[a-z]+)+|timestamp|rules)[ >]")
# Reasoning is appended to a reply unmarked, but its summaries open with a bold "Doing something" line.
_REASONING = pattern(r"(?:^|\n\n)\*\*[A-Z][a-z]+ing [^*\n]{1,80}(?<!:)\*\*\n\n(?![-*\d`|])")
_ENDINGS = {"success": "completed", "aborted": "aborted", "error": "error"}
_ROW = pattern(r'(?i)\s*\{\s*"role"\s*:\s*"(?:user|assistant)"')


def _projects_folder() -> Path:
    return Path(os.environ.get("CURSOR_DATA_DIR") or Path.home() / ".cursor") / "projects"


def stored() -> Iterator[Path]:
    for layout in ("*/agent-transcripts/*.*", "*/agent-transcripts/*/*.*"):
        yield from (
            file for file in _projects_folder().glob(layout) if file.suffix.lower() in (".jsonl", ".txt")
        )


def recognises(start: str) -> bool:
    return plain_text.recognises(start) or any(map(_is_row, start.split("\n")))


def _is_row(line: str) -> bool:
    if _ROW.match(line):  # it may be cut short
        return True
    with suppress(FormatError):
        return '"role"' in line and text_in(parse_object(line), "role").lower() in ("user", "assistant")
    return False


def locate(chat: str) -> Path | None:
    """Finds a chat's transcript by its id alone, since the name of the project's folder is ambiguous."""
    projects = _projects_folder()
    if not re.fullmatch(r"[\w-]{1,100}", chat):
        return None
    layouts = (f"*/agent-transcripts/{chat}/{chat}.jsonl", f"*/agent-transcripts/{chat}.jsonl")
    found = (name for layout in layouts for name in glob.iglob(layout, root_dir=projects))
    return next((projects / name for name in found), None)


def read(path: Path, tail: int = 0) -> Transcript:
    if not path.is_file():
        raise FormatError("it is not a file")
    if path.stat().st_size > MAX_BYTES:
        raise FormatError(f"it is larger than {MAX_BYTES >> 20} MB")
    transcript = Transcript(path.stem, "cursor", [], is_subagent=path.parent.name == "subagents")
    transcript.folder_name = folder_names.name_above(path)
    if plain_text.recognises(start_of(path)):
        return _fill(transcript, plain_text.rows(path.read_text("utf-8-sig", "replace")))
    return _fill(transcript, rows(path, transcript.damaged_lines, tail))


def parse(chat: str, lines: Iterable[str]) -> Transcript:
    """Reads a JSONL transcript from its lines."""
    transcript = Transcript(chat, "cursor", [])

    def sound_rows() -> Iterator[dict[str, Any]]:
        for number, line in enumerate(lines, 1):
            try:
                yield parse_object(line) if line.strip() else {}
            except FormatError:
                transcript.damaged_lines.append(number)

    return _fill(transcript, sound_rows())


def _fill(transcript: Transcript, parsed: Iterable[dict[str, Any]]) -> Transcript:
    after_notice = False
    for row in parsed:
        role = text_in(row, "role").lower()
        if role == "user":
            after_notice = _add_prompt(transcript.turns, _blocks(row), after_notice)
        elif role == "assistant" and transcript.turns:
            _add_work(transcript.turns[-1], _blocks(row), transcript.delegated)
            after_notice = False
        elif role == "assistant":  # the line with its prompt has been lost
            transcript.is_incomplete = True
        elif row.get("type") == "turn_ended" and transcript.turns:
            transcript.turns[-1].ended = _ENDINGS.get(text_in(row, "status"), "")
    for turn in transcript.turns:
        _drop_reasoning(turn)
        if transcript.is_subagent:
            turn.author = "program"
    return transcript


def _blocks(row: dict[str, Any]) -> list[dict[str, Any]]:
    content = object_in(row.get("message") or row).get("content")
    return (
        [{"type": "text", "text": content}]
        if isinstance(content, str)
        else [*map(object_in, list_in(content))]
    )


def _add_prompt(turns: list[Activity], blocks: list[dict[str, Any]], after_notice: bool) -> bool:
    """Begins a turn unless the row repeats the last prompt. Returns True if the row was the editor's own."""
    text = "\n".join(text_in(block, "text") for block in blocks)
    prompt = users_words(text)
    if not prompt:
        return True
    said = _said(text.partition("<user_query>")[0])
    last = turns[-1] if turns else None
    if last and last.prompt == prompt and not last.ended:
        unanswered = not last.steps or (last.steps[-1].kind != "say" and said == last.said)
        if after_notice or unanswered:  # compaction repeats the prompt, and people send one twice
            return False
    turns.append(Activity(prompt, said=said, author=author_of(prompt)))
    return False


def author_of(prompt: str) -> Author:
    """Tells a request that one of Cursor's buttons worded from one that the user typed."""
    return "program" if notices.is_canned(prompt) else "user"


def users_words(text: str) -> str:
    """Returns the prompt in a message, without the editor's context. A notice has none."""
    return notices.typed_part(_query_in(text))


def _query_in(text: str) -> str:
    """Returns what is in <user_query> or, without that tag, what follows the editor's leading blocks."""
    _, opened, rest = text.partition("<user_query>")
    if opened:
        return (rest.rpartition("</user_query>")[0] or rest.removesuffix("</user_query>")).strip()
    at = 0
    while block := _EDITOR_BLOCK.match(text, at):
        end = text.find(f"</{block[1]}>", block.end())
        if end < 0:
            return ""
        at = end + len(block[1]) + 3
    return text[at:].strip()


def _said(text: str) -> str:
    """Parses the <timestamp> block that Cursor puts before a prompt."""
    match = _TIMESTAMP.search(text)
    if not match:
        return ""
    month, day, year, hour, minute, half, sign, hours, minutes = match.groups()
    try:
        offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
        clock = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
        number = _MONTHS.index(month.lower()) + 1
        return stamp(datetime(int(year), number, int(day), clock, int(minute), tzinfo=timezone(offset)))
    except (ValueError, OverflowError):
        return ""


def _add_work(turn: Activity, blocks: list[dict[str, Any]], tasks: list[str]) -> None:
    for block in blocks:
        if block.get("type") == "tool_use" and text_in(block, "name").lower() in ("task", "subagent"):
            tasks.append(text_in(object_in(block.get("input")), "prompt"))
        elif block.get("type") == "tool_use":
            add_call(turn, text_in(block, "name"), object_in(block.get("input")))
        elif block.get("type") == "text" and (
            text := text_in(block, "text").strip().removesuffix("[REDACTED]")
        ):
            turn.steps.append(Step("say", text.strip()))


def _drop_reasoning(turn: Activity) -> None:
    """Cuts reasoning off a turn's replies. The last is left whole: there, a bold line is a heading."""
    for step in turn.steps[:-1]:
        if step.kind == "say" and (reasoning := _REASONING.search(step.text)):
            step.text = step.text[: reasoning.start()]
    turn.steps = [step for step in turn.steps if step.text]
