"""What a terminal agent's hooks print. The prompt hook imports this."""

import os

from gitmem import quick_json
from gitmem.editors import notices

_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure")
# The values of a prompt's `source` that say that Claude Code sent it by itself.
MACHINE_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")


def read(payload: bytes, project_folder: str = "") -> tuple[str, str, list[str]]:
    """Returns the chat, the user's prompt and the workspace. Without a chat there is nothing to answer."""
    fields = quick_json.read_object(payload)
    chat, sent, cwd = (_text(fields.get(name)) for name in ("session_id", "prompt", "cwd"))
    prompt = "" if fields.get("source") in MACHINE_SOURCES else prompt_in(sent)
    # A subagent has its parent's chat id, so whatever it was given would count as given to the parent.
    is_subagents = fields.get("agent_id") and "tool_name" not in fields
    if "cursor_version" in fields or is_subagents:  # Cursor runs these hooks too, and has its own answer
        return "", "", []
    return chat, prompt, [workspace_of(project_folder or cwd)]


def has_forgotten(payload: bytes) -> bool:
    """Whether a chat that starts has lost what it was given before."""
    return quick_json.read_object(payload).get("source") in ("compact", "clear")


def reply(context: str, payload: bytes) -> bytes:
    event = quick_json.read_object(payload).get("hook_event_name") if context else None
    if event not in _EVENTS:
        return b"{}"
    return quick_json.written(
        {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    ).encode()


def workspace_of(folder: str) -> str:
    """An agent may be started in any subfolder of a repository."""
    above, home = folder, os.path.expanduser("~")
    while above not in (os.path.dirname(above), home):
        if os.path.exists(os.path.join(above, ".git")):
            return above
        above = os.path.dirname(above)
    return folder


def prompt_in(message: str) -> str:
    """Returns the request in a message, or nothing if the message is or looks like the editor's notice."""
    typed = notices.typed_part(message)
    return "" if notices.is_one_element(typed) else typed


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
