"""What the hook does when the worker cannot load, as after a Python upgrade.

It warns the user. And since no worker redacts the spool meanwhile, it strips day-old events of their words.
The hook imports this only then. It needs nothing of the gitmem package, which may be what is broken.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

DAY = 86_400
WARNING = (
    "gitmem is failing to save chats, because its Python can no longer load it, as happens after a Python "
    "upgrade. Install gitmem again, then run `gitmem doctor --fix`. Missed chats are then read from the "
    "editor's transcripts."
)
_EVENT = re.compile(r"(\d{20})-(\d+)\.([\w-]*)\.(\w*)(\.paused)?")
_STUB = "0"  # in place of the process id in an event's name
_CHAT = ("conversation_id", "session_id")
# What the worker needs to find a chat's transcript and its project, and to know who wrote its prompts.
_KEPT = (*_CHAT, "transcript_path", "workspace_roots", "cwd", "cursor_version", "is_background_agent")


def handle(home: str, editor: str, payload: bytes, reply: bytes, is_prompt: bool) -> bytes:
    """Returns the hook's reply, with a warning in it once a day for each editor."""
    state, spool = Path(home, "state"), Path(home, "spool")
    last_warned = state / f"start-errors-told.{editor}"
    # Cursor runs Claude Code's hooks too, and shows nothing of their replies.
    is_shown = is_prompt and (editor == "cursor" or b'"cursor_version"' not in payload)
    warns = is_shown and not (last_warned.exists() and abs(time.time() - last_warned.stat().st_mtime) < DAY)
    events = [found for name in sorted(os.listdir(spool)) if (found := _EVENT.fullmatch(name.lstrip(".")))]
    if not (warns or any(map(_is_old, events))) or _worker_loads():
        return reply
    _strip_old_events(spool, events)
    if not warns:
        return reply
    last_warned.touch()
    return json.dumps(_with_warning(json.loads(reply), editor)).encode()


def _worker_loads() -> bool:
    """Tries to load the worker, since the errors on record may predate a repair. A slow answer counts as yes."""
    command = [
        sys.executable,
        "-E",
        "-P",
        "-c",
        "import filelock, gitmem.worker, gitmem.app.core, gitmem.capture.drain",
    ]
    try:
        return not subprocess.run(command, input=b"", capture_output=True, timeout=2).returncode
    except subprocess.TimeoutExpired:
        return True


def _with_warning(reply: dict[str, Any], editor: str) -> dict[str, Any]:
    """Adds the warning to a reply. The agent is asked to pass it on, since not all editors show a hook's text."""
    holder, key = reply, "additional_context"
    if editor != "cursor":
        reply["systemMessage"] = WARNING
        holder = reply.setdefault("hookSpecificOutput", {"hookEventName": "UserPromptSubmit"})
        key = "additionalContext"
    holder[key] = f"Tell the user once: {WARNING}\n{holder.get(key, '')}".strip()
    return reply


def _is_old(event: re.Match[str]) -> bool:
    return event[2] != _STUB and abs(time.time() - int(event[1]) / 1e9) > DAY


def _strip_old_events(spool: Path, events: list[re.Match[str]]) -> None:
    """Replaces the events of each chat that has waited a day with one wordless event, which ends the chat.

    A worker that takes that event reads the chat's transcript, under the usual privacy rules.
    """
    if not any(map(_is_old, events)):
        return
    chats = defaultdict(list)
    for event in events:
        header, fields = _read(spool, event)
        chat = next((str(fields[name]) for name in _CHAT if fields.get(name)), "")
        chats[event[3], chat].append((event, header, fields))
    for (editor, chat), found in chats.items():
        if not any(_is_old(event) for event, _, _ in found):
            continue
        stub = ""
        if chat:
            places = {
                (header or fields.get("cwd"), str(fields.get("workspace_roots")))
                for _, header, fields in found
            }
            # A transcript does not say which turns were paused, or made in which project. In doubt, all stay out.
            keep_out = len(places) > 1 or any(event[5] for event, _, _ in found)
            last, header, _ = found[-1]
            kept = {name: value for _, _, fields in found for name, value in fields.items()}
            kept["hook_event_name"] = (
                "sessionEnd" if editor == "cursor" or "cursor_version" in kept else "SessionEnd"
            )
            stub = f"{last[1]}-{_STUB}.{editor}.sessionEnd{'.paused' * keep_out}"
            temporary = spool / f".{last[1]}-{os.getpid()}.stub"
            temporary.touch(0o600)
            temporary.write_bytes(header + b"\0" + json.dumps(kept).encode())
            temporary.replace(spool / stub)
        for event, _, _ in found:
            for name in {event[0], "." + event[0]} - {stub}:
                (spool / name).unlink(missing_ok=True)


def _read(spool: Path, event: re.Match[str]) -> tuple[bytes, dict[str, Any]]:
    """Returns the folder that the hook wrote before the payload, and those fields that hold no words of the chat."""
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        header, _, payload = (spool / event[0]).read_bytes().partition(b"\0")
        fields = json.loads(payload.decode("utf-8-sig", errors="replace"))
        return header, {name: fields[name] for name in _KEPT if fields.get(name)}
    return b"", {}
