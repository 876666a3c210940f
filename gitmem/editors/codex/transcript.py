"""Codex's `Transcripts`, which it calls rollouts.

Prompts and replies are taken from a rollout's events, since its messages include text that Codex injected.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.editors import notices
from gitmem.editors.codex import author_of, rollout_files, tools
from gitmem.editors.events import UNPROMPTED, Activity, Transcript, unprompted_turn
from gitmem.editors.json_values import list_in, object_in, text_in
from gitmem.editors.payload import workspace_of
from gitmem.editors.rows import rows, time_in
from gitmem.errors import FormatError
from gitmem.model import Step

Row = dict[str, Any]
_FIRST_ROWS = re.compile(r'"type"\s*:\s*"(?:session_meta|event_msg|response_item)"\s*,\s*"payload"')
_ENDINGS = {"task_complete": "completed", "turn_aborted": "aborted"}
# Each kind has its name as an item, and as the event that older versions write.
_PROMPTS = ("UserMessage", "user_message")
_REPLIES = ("AgentMessage", "agent_message")
_FINISHED_CALLS = (
    *("CommandExecution", "exec_command_end"),
    *("FileChange", "patch_apply_end"),
    *("McpToolCall", "mcp_tool_call_end"),
)


def codex_home() -> Path:
    """Returns the folder that holds Codex's settings and rollouts."""
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def stored() -> Iterable[Path]:
    return (
        path
        for folder in ("sessions", "archived_sessions")
        for path in (codex_home() / folder).rglob("rollout-*.jsonl*")
    )


def locate(chat: str) -> Path | None:
    found = (
        codex_home().glob(f"sessions/*/*/*/rollout-*-{chat}.jsonl")
        if re.fullmatch(r"[\w-]{1,100}", chat)
        else ()
    )
    return next(iter(found), None)


def recognises(start: str) -> bool:
    return _FIRST_ROWS.search(start) is not None or (
        '"session_meta"' in start[:4000] and '"payload"' in start[:4000]
    )


def read(path: Path, tail: int = 0) -> Transcript:
    """Reads the chat that a file is part of. If it has several files, they are read whole despite `tail`."""
    reader, parts = _RolloutReader(), list(rollout_files.parts_of(path))
    for part in parts:
        try:
            damaged = reader.transcript.damaged_lines if part == path else []
            reader.add_file(rows(part, damaged, tail if len(parts) == 1 else 0))
        except (FormatError, OSError):
            if part == path:  # another part's fault is reported when that part is read
                raise
    transcript = reader.transcript
    transcript.chat = transcript.chat or rollout_files.chat_of(path)
    return transcript


class _Start(NamedTuple):
    """Where a turn begins."""

    ordinal: int  # Codex's number for the row, or -1 in versions that give none
    damaged_lines: int  # how many came before


class _RolloutReader:
    """Builds a transcript from the rows of a chat's files, which it is given in order."""

    def __init__(self) -> None:
        self.transcript = Transcript("", "codex", [], is_append_only=True)
        self._starts: list[_Start] = []  # one for each turn
        self._session: Row = {}
        self._started: Row = {}  # the `task_started` event of the running turn
        self._ended: set[str] = set()
        self._cwd = ""
        self._calls: dict[str, tools.CodexCall] = {}

    def add_file(self, parsed: Iterable[Row]) -> None:
        for at, row in enumerate(parsed):
            payload = object_in(row.get("payload"))
            if row.get("type") in ("session_meta", "turn_context"):
                self._cwd = text_in(payload, "cwd") or self._cwd
            if row.get("type") == "session_meta" and not self._session:
                self._open(payload)
            elif row.get("type") == "session_meta" and at == 0:
                self._continue(row, payload)
            elif row.get("type") == "event_msg":
                self._add_event(row, payload)
            else:
                self._add_response(row, payload)

    def _open(self, session: Row) -> None:
        transcript, self._session = self.transcript, session
        transcript.chat, transcript.folder = text_in(session, "id"), workspace_of(self._cwd)
        transcript.is_subagent = "subagent" in object_in(session.get("source"))
        # Newer forks point to their parent's history, and so have no copied turns.
        transcript.forked_from = "" if session.get("history_base") else text_in(session, "forked_from_id")

    def _continue(self, row: Row, session: Row) -> None:
        """Begins a later file, whose rows are numbered on from the last one that the user kept."""
        kept = object_in(session.get("history_base")).get("end_ordinal_exclusive", row.get("ordinal"))
        if isinstance(kept, int):
            self._rewind(sum(0 <= kept <= start.ordinal for start in self._starts))

    def _rewind(self, count: int) -> None:
        turns = self.transcript.turns
        kept = max(len(turns) - count, 0)
        self.transcript.rewound += turns[kept:]
        del turns[kept:], self._starts[kept:]
        self._started = {}

    def _roll_back(self, prompts: object) -> None:
        """Rewinds by a number of prompts, as older versions record it.

        A damaged line may have been one of those, so it counts as one: too few is better than the wrong turn.
        """
        turns, damaged = self.transcript.turns, len(self.transcript.damaged_lines)
        left, count = prompts if isinstance(prompts, int) else 0, 0
        for turn, start in zip(reversed(turns), reversed(self._starts), strict=True):
            if left <= damaged - start.damaged_lines:
                break
            count += 1
            left -= turn.prompt != UNPROMPTED
        self._rewind(count)

    def _add_event(self, row: Row, payload: Row) -> None:
        item = object_in(payload.get("item")) if payload.get("type") == "item_completed" else payload
        blocks = (text_in(object_in(block), "text") for block in list_in(item.get("content")))
        kind, text = text_in(item, "type"), (text_in(item, "message") or "\n".join(blocks)).strip()
        turn_id = text_in(payload, "turn_id")
        if kind == "task_started":
            self._started = payload
        elif kind in _PROMPTS and (prompt := notices.request_in(text)):
            started = self._started if turn_id in ("", self._started.get("turn_id")) else {}
            author = "program" if self.transcript.is_subagent else author_of(started, self._session)
            self._begin(row, Activity(prompt, author=author, id=turn_id or text_in(started, "turn_id")))
        elif kind in _REPLIES and text and (turn := self._working_turn(row)):
            if turn.steps[-1:] != [Step("say", text)]:
                turn.steps.append(Step("say", text))
        elif kind in _FINISHED_CALLS and turn_id not in self._ended:  # else it outlived its turn
            self._add_finished_call(row, item)
        elif kind == "thread_rolled_back":
            self._roll_back(payload.get("num_turns"))
        elif kind in _ENDINGS:
            last = self.transcript.turns[-1] if self.transcript.turns else None
            if last and (not turn_id or last.id in ("", turn_id)):
                last.ended = _ENDINGS[kind]
            self._ended |= {turn_id} - {""}
            self._started = {}

    def _add_response(self, row: Row, payload: Row) -> None:
        kind, call_id = text_in(payload, "type"), text_in(payload, "call_id")
        if kind in ("function_call", "custom_tool_call") and (turn := self._working_turn(row)):
            arguments = object_in(payload.get("arguments")) or {"input": payload.get("input")}
            self._calls[call_id] = tools.start(turn, text_in(payload, "name"), arguments, self._cwd)
        elif kind.endswith("_output") and (call := self._calls.get(call_id)):
            tools.finish(call, payload.get("output"))

    def _add_finished_call(self, row: Row, item: Row) -> None:
        """Adds a call's result. A call outside code mode had a row of its own before, under the same id."""
        if item.get("source") == "user_shell":
            return
        call = self._calls.pop(text_in(item, "id", "call_id"), None)
        if not (call and call.steps) and (turn := self._working_turn(row)):
            call = tools.start_from_item(turn, item, self._cwd)
        if call:
            tools.finish_from_item(call, item)

    def _begin(self, row: Row, turn: Activity) -> None:
        turn.said = time_in(text_in(row, "timestamp"))
        self.transcript.turns.append(turn)
        ordinal = row.get("ordinal")
        self._starts.append(
            _Start(ordinal if isinstance(ordinal, int) else -1, len(self.transcript.damaged_lines))
        )

    def _working_turn(self, row: Row) -> Activity | None:
        """Returns the turn that work belongs to. Codex also begins turns with no prompt, as towards a goal."""
        turns, running = self.transcript.turns, text_in(self._started, "turn_id")
        if running and (not turns or turns[-1].id not in ("", running)):
            self._begin(row, unprompted_turn("", running))
        return turns[-1] if turns else None
