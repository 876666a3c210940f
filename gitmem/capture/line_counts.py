"""Counts how often each editor and model writes closing lines, over this machine's latest turns.

Only turns that hooks reported count, since an imported chat's agent may never have been asked. The record is by
turn, so that a repeated event counts once, and it holds none of a chat's words.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from gitmem import state
from gitmem.distill import closing_lines
from gitmem.editors.events import Activity
from gitmem.editors.registry import EDITORS
from gitmem.home import Home
from gitmem.model import Turn, digest
from gitmem.redact import redact
from gitmem.text import one_line, printable, shorten

MOST_TURNS = 500
ENOUGH_TURNS = 20  # most turns need no line, so fewer than this say nothing


@dataclass
class LineCount:
    """What one model in one editor has written."""

    editor: str
    model: str  # empty if the editor did not say
    turns: int = 0
    with_lines: int = 0
    last_line: str | None = None  # when

    @property
    def title(self) -> str:
        """The editor's name as people write it."""
        return EDITORS[self.editor].title if self.editor in EDITORS else self.editor

    @property
    def never_writes(self) -> bool:
        return not self.with_lines and self.turns >= ENOUGH_TURNS


def record(home: Home, chat: str, editor: str, turns: Iterable[tuple[Turn, list[Activity]]]) -> None:
    """Note the turns that a person began and the agent finished. Each comes with its new hook events."""
    finished = [(turn, hooks) for turn, hooks in turns if hooks and turn.prompt and turn.ended == "completed"]
    if not finished:
        return
    rows = state.LINE_COUNTS.read(home)
    for turn, hooks in finished:
        key = digest(chat, turn.key)
        named = next((hook.model for hook in hooks if hook.model), "")
        model = shorten(one_line(redact(printable(named[:500]))), 60) or rows.get(key, ["", ""])[1]
        if turn.reply:
            rows[key] = [editor, model, turn.said, bool(closing_lines.in_turn(turn))]
    state.LINE_COUNTS.write(home, dict(list(rows.items())[-MOST_TURNS:]))


def counts(home: Home) -> list[LineCount]:
    """Return the figures of each editor and model, the most used first."""
    found: dict[tuple[str, str], LineCount] = {}
    for editor, model, said, has_lines in state.LINE_COUNTS.read(home).values():
        tally = found.setdefault((editor, model), LineCount(editor, model))
        tally.turns += 1
        if has_lines:
            tally.with_lines += 1
            tally.last_line = max(tally.last_line or "", said)
    return sorted(found.values(), key=lambda tally: (-tally.turns, tally.editor, tally.model))
