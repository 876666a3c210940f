"""Claude Code's `Transcripts`."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gitmem.editors import notices
from gitmem.editors.claude import is_headless, tools
from gitmem.editors.claude.rewinds import Rewinds
from gitmem.editors.events import Activity, Author, Transcript, unprompted_turn
from gitmem.editors.json_values import list_in, object_in, text_in
from gitmem.editors.payload import workspace_of
from gitmem.editors.rows import rows, time_in
from gitmem.model import Step

Row = dict[str, Any]
_FIRST_ROWS = re.compile(r'(?m)^\s*\{.*?"(?:parentUuid|sessionId|leafUuid|trackedFileBackups)"\s*:')
_REFUSAL = re.compile(
    r"(?s)(?:The user doesn't want to|Permission for this tool use was denied).{0,400}?the user said:\s(.*?)"
    r"(?:\n\nNote: The user's next message.*)?"
)


def settings_folder() -> Path:
    """Returns the folder that holds Claude Code's settings and transcripts."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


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


def read(path: Path, tail: int = 0) -> Transcript:
    reader = _TranscriptReader()
    for row in rows(path, reader.transcript.damaged_lines, tail):
        reader.add(row)
    transcript = reader.finish()
    transcript.chat = transcript.chat or path.stem
    return transcript


class _TranscriptReader:
    """Builds a transcript from a file's rows, which it is given in order."""

    def __init__(self) -> None:
        self.transcript = Transcript("", "claude", [], is_append_only=True)
        self._turns: list[Activity] = []  # also the rewound ones
        self._kept_if_answered: set[int] = set()  # commands and notices, which may set no agent to work
        self._rewinds = Rewinds()
        self._calls: dict[str, tools.ClaudeCall] = {}
        self._seen: set[str] = set()
        self._saw_subagent = False

    def add(self, row: Row) -> None:
        name, kind, turns_before = text_in(row, "uuid"), row.get("type"), len(self._turns)
        if row.get("isSidechain"):
            self._saw_subagent = True
            return
        if name and name in self._seen:  # resuming or compacting may write rows again
            return
        self._seen.add(name)
        if kind in ("user", "assistant"):
            self._note_chat(row)
        blocks = _blocks(object_in(row.get("message")).get("content"))
        if kind == "user" and any(block.get("type") == "tool_result" for block in blocks):
            self._add_results(row, blocks)
        elif kind == "user" and not row.get("isCompactSummary"):
            self._add_message(row, _text(blocks))
        elif kind == "attachment":
            self._add_queued(row, object_in(row.get("attachment")))
        elif kind == "assistant" and self._turns and not row.get("isApiErrorMessage"):
            self._add_work(self._turns[-1], blocks, text_in(row, "cwd"))
        if len(self._turns) == turns_before:
            self._rewinds.add(row)
        else:
            self._rewinds.begin_turn(row, is_queued=kind == "attachment")

    def finish(self) -> Transcript:
        transcript, rewound = self.transcript, self._rewinds.rewound
        for at, turn in enumerate(self._turns):
            if turn.steps or at not in self._kept_if_answered:
                (transcript.rewound if at in rewound else transcript.turns).append(turn)
        transcript.is_incomplete = self._rewinds.lacks_parent
        transcript.is_subagent = self._saw_subagent and not transcript.turns
        return transcript

    def _note_chat(self, row: Row) -> None:
        """Notes the chat's id and folder, and the chat that it was forked from."""
        transcript, chat = self.transcript, text_in(row, "sessionId")
        transcript.folder = transcript.folder or workspace_of(text_in(row, "cwd"))
        # /branch marks the rows that it copies. Other forks leave the old id in one field or the other.
        marked = text_in(object_in(row.get("forkedFrom")), "sessionId")
        for origin in (transcript.chat, text_in(row, "session_id"), marked):
            if origin and chat and origin != chat:
                transcript.forked_from = origin
        transcript.chat = chat or transcript.chat

    def _add_message(self, row: Row, text: str) -> None:
        """Adds a row in the user's role, which may be a prompt, a notice or an interruption."""
        author, said = _author_of(row), time_in(text_in(row, "timestamp"))
        prompt_id = text_in(row, "turnPromptId", "promptId")  # a fork overwrites the second
        if not self._turns:
            self.transcript.has_copied_turns = text_in(row, "promptId") not in ("", prompt_id)
        prompt = notices.typed_part(text) if _is_typed(row) else notices.request_in(text)
        # Text that Claude Code adds to a turn is marked as meta, but so is a scheduled prompt.
        begins_turn = not row.get("isMeta") or "turnOrigin" in row or "scheduledTaskId" in row
        if text.startswith(notices.INTERRUPTION) and self._turns:
            self._turns[-1].ended = "aborted"
        elif text.startswith("<local-command-std") and self._turns and self._turns[-1].prompt[:1] == "/":
            self._kept_if_answered.add(len(self._turns) - 1)
        elif begins_turn and prompt:
            if prompt[:1] == "/" and len(prompt.split(maxsplit=1)) == 1:
                self._kept_if_answered.add(len(self._turns))
            self._turns.append(Activity(prompt, said=said, author=author, id=prompt_id))
        elif begins_turn and (author == "program" or notices.is_wake_up(text)):
            self._kept_if_answered.add(len(self._turns))
            self._turns.append(unprompted_turn(said, prompt_id))

    def _add_queued(self, row: Row, attachment: Row) -> None:
        """Adds a message that arrived while the agent worked."""
        if attachment.get("type") != "queued_command" or attachment.get("commandMode", "prompt") != "prompt":
            return
        if prompt := notices.request_in(_text(_blocks(attachment.get("prompt")))):
            author = "program" if attachment.get("isMeta") else _author_of(row | attachment)
            running = self._turns[-1].id if self._turns else ""
            self._turns.append(
                Activity(prompt, said=time_in(text_in(row, "timestamp")), author=author, id=running)
            )

    def _add_results(self, row: Row, blocks: list[Row]) -> None:
        details = row.get("toolUseResult")
        for block in blocks:
            if call := self._calls.pop(text_in(block, "tool_use_id"), None):
                result, failed = tools.text_of(block.get("content")), bool(block.get("is_error"))
                tools.finish(call, result, details if isinstance(details, dict) else {}, failed)
                if feedback := _feedback(row, call, result if failed else ""):
                    call.activity.interjections.append(feedback)

    def _add_work(self, turn: Activity, blocks: list[Row], cwd: str) -> None:
        for block in blocks:
            if block.get("type") == "text" and (text := text_in(block, "text").strip()):
                turn.steps.append(Step("say", text))
            elif block.get("type") == "tool_use":
                call = tools.start(turn, text_in(block, "name"), object_in(block.get("input")), cwd)
                self._calls[text_in(block, "id")] = call


def _blocks(content: object) -> list[Row]:
    return (
        [{"type": "text", "text": content}]
        if isinstance(content, str)
        else [*map(object_in, list_in(content))]
    )


def _text(blocks: list[Row]) -> str:
    return "\n".join(text_in(block, "text") for block in blocks if block.get("type") == "text").strip()


def _is_typed(row: Row) -> bool:
    return object_in(row.get("origin")).get("kind") == "human" or row.get("promptSource") == "typed"


def _author_of(row: Row) -> Author:
    if _is_typed(row) and not row.get("isMeta"):
        return "user"
    if object_in(row.get("origin")).get("kind") or row.get("promptSource") == "system" or row.get("isMeta"):
        return "program"
    # A fork stamps its own entrypoint on the rows that it copies, and a terminal sends nothing through the SDK.
    entrypoint = text_in(row, "entrypoint")
    is_scripted = row.get("promptSource") == "sdk" and entrypoint in ("", "cli")
    return "headless" if is_scripted or is_headless(entrypoint) else "user"


def _feedback(row: Row, call: tools.ClaudeCall, error: str) -> str:
    """Returns what the user typed when allowing or refusing a tool."""
    if _author_of(row) == "headless":  # a program answered the permission request
        return ""
    # Older versions have it only in the error's text, which an MCP server could imitate.
    refusal = None if call.name.startswith("mcp__") else _REFUSAL.fullmatch(error)
    return (text_in(row, "userFeedback", "acceptFeedback") or (refusal[1] if refusal else "")).strip()
