"""Codex's rollouts. The messages among their response items repeat the events, with the host's own added."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gitmem.hosts.codex import tools
from gitmem.hosts.codex.folders import codex_home
from gitmem.hosts.events import Activity, Transcript
from gitmem.hosts.json_values import list_in, object_in, text_in
from gitmem.hosts.rows import rows, time_in
from gitmem.hosts.terminal.replies import is_from_host, workspace_of
from gitmem.model import Step

_FIRST_ROWS = re.compile(r'"type"\s*:\s*"(?:session_meta|event_msg|response_item)"\s*,\s*"payload"')
_ENDINGS = {"task_complete": "completed", "turn_aborted": "aborted"}
_REQUEST = "## My request for Codex:"  # the editor extension puts the open files before it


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


def read(path: Path) -> Transcript:
    transcript = Transcript("", "codex", [])
    turns, cwd = transcript.turns, ""
    calls: dict[str, Step] = {}
    for row in rows(path, transcript.damaged_lines):
        payload = object_in(row.get("payload"))
        kind, cwd = text_in(payload, "type"), text_in(payload, "cwd") or cwd
        if row.get("type") == "session_meta" and not transcript.chat:
            transcript.chat, transcript.folder = text_in(payload, "id"), workspace_of(cwd)
            transcript.is_subagent = "subagent" in object_in(payload.get("source"))
        elif row.get("type") == "event_msg":
            _add_event(turns, payload, time_in(text_in(row, "timestamp")))
        elif kind in ("function_call", "custom_tool_call") and turns:
            arguments = object_in(payload.get("arguments")) or {"input": payload.get("input")}
            if step := tools.add_call(turns[-1], text_in(payload, "name"), arguments, cwd):
                calls[text_in(payload, "call_id")] = step
        elif kind.endswith("_output") and (step := calls.pop(text_in(payload, "call_id"), None)):
            tools.settle(step, payload.get("output"))
    transcript.chat = transcript.chat or path.name.partition(".")[0][-36:]
    return transcript


def _add_event(turns: list[Activity], payload: dict[str, Any], said: str) -> None:
    item = object_in(payload.get("item")) if payload.get("type") == "item_completed" else payload
    blocks = (text_in(object_in(block), "text") for block in list_in(item.get("content")))
    kind, text = text_in(item, "type"), (text_in(item, "message") or "\n".join(blocks)).strip()
    if kind in ("user_message", "UserMessage") and text and not is_from_host(text):
        turns.append(Activity(text.rpartition(_REQUEST)[2].strip(), said=said))
    elif kind in ("agent_message", "AgentMessage") and text and turns:
        if turns[-1].steps[-1:] != [Step("say", text)]:
            turns[-1].steps.append(Step("say", text))
    elif kind in _ENDINGS and turns:
        turns[-1].ended = _ENDINGS[kind]
