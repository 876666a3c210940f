"""Claude Code's transcripts."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gitmem.hosts.claude import tools
from gitmem.hosts.claude.folders import settings_folder
from gitmem.hosts.events import Activity, Transcript
from gitmem.hosts.json_values import list_in, object_in, text_in
from gitmem.hosts.rows import rows, time_in
from gitmem.hosts.terminal.replies import is_from_host, workspace_of
from gitmem.model import Step

Row = dict[str, Any]
_FIRST_ROWS = re.compile(r'(?m)^\s*\{.*?"(?:parentUuid|sessionId|leafUuid|trackedFileBackups)"\s*:')
_REMINDER = re.compile(r"(?s)<system-reminder>.*?(?:</system-reminder>|\Z)")


def stored() -> Iterable[Path]:
    return (settings_folder() / "projects").glob("*/*.jsonl")


def locate(chat: str) -> Path | None:
    found = (
        (settings_folder() / "projects").glob(f"*/{chat}.jsonl")
        if re.fullmatch(r"[\w-]{1,100}", chat)
        else ()
    )
    return next(iter(found), None)


def recognises(start: str) -> bool:
    return _FIRST_ROWS.search(start) is not None


def read(path: Path) -> Transcript:
    reader = _Reader(Transcript("", "claude", []))
    transcript = reader.transcript
    for row in rows(path, transcript.damaged_lines):
        if row.get("type") in ("user", "assistant"):
            reader.add(row)
    transcript.chat = transcript.chat or path.stem
    transcript.is_subagent = reader.saw_subagent and not transcript.turns
    return transcript


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.saw_subagent = False
        self._calls: dict[str, tuple[Activity, Step, Row]] = {}
        self._answering: dict[str, int] = {}  # the row that a prompt follows: that turn's index

    def add(self, row: Row) -> None:
        transcript = self.transcript
        if row.get("isSidechain"):
            self.saw_subagent = True
            return
        transcript.chat = text_in(row, "sessionId") or transcript.chat
        transcript.folder = transcript.folder or workspace_of(text_in(row, "cwd"))
        content = object_in(row.get("message")).get("content")
        blocks = (
            [{"type": "text", "text": content}]
            if isinstance(content, str)
            else [*map(object_in, list_in(content))]
        )
        if row["type"] == "user":
            self._add_user(row, blocks)
        elif transcript.turns and not row.get("isApiErrorMessage"):
            self._add_work(transcript.turns[-1], blocks, text_in(row, "cwd"))

    def _add_user(self, row: Row, blocks: list[Row]) -> None:
        turns = self.transcript.turns
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            if call := self._calls.pop(text_in(result, "tool_use_id"), None):
                tools.settle(*call, tools.text_of(result.get("content")), bool(result.get("is_error")))
        texts = (_REMINDER.sub("", text_in(block, "text")) for block in blocks if block.get("type") == "text")
        prompt = "\n".join(text for text in texts if not is_from_host(text)).strip()
        if prompt.startswith("[Request interrupted") and turns:
            turns[-1].ended = "aborted"
        elif prompt and not (results or row.get("isMeta") or row.get("isCompactSummary")):
            if parent := text_in(
                row, "parentUuid"
            ):  # a second prompt after one row: the user went back to it
                del turns[self._answering.setdefault(parent, len(turns)) :]
            turns.append(Activity(prompt, said=time_in(text_in(row, "timestamp"))))

    def _add_work(self, turn: Activity, blocks: list[Row], cwd: str) -> None:
        for block in blocks:
            if block.get("type") == "text" and (text := text_in(block, "text").strip()):
                turn.steps.append(Step("say", text))
            elif block.get("type") == "tool_use":
                arguments = object_in(block.get("input"))
                if step := tools.add_call(turn, text_in(block, "name"), arguments, cwd):
                    self._calls[text_in(block, "id")] = (turn, step, arguments)
