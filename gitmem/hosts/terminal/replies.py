"""What a terminal agent's hooks print. The prompt hook imports this."""

import os

from gitmem.prompt import quick_json

_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure")


def read(payload: bytes, project_folder: str = "") -> tuple[str, str, list[str]]:
    """The chat, the prompt and the workspace. Cursor runs these hooks too, but has its own answer."""
    fields = quick_json.read_object(payload)
    chat, prompt, cwd = (_text(fields.get(name)) for name in ("session_id", "prompt", "cwd"))
    if "cursor_version" in fields or is_from_host(prompt):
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


def is_from_host(prompt: str) -> bool:
    """Hosts send their own notices as prompts, each in a tag such as <task-notification>."""
    name, closed, _ = prompt.lstrip()[:60].removeprefix("<").partition(">")
    is_tag = closed and prompt.lstrip()[:1] == "<" and ("-" in name or "_" in name) and " " not in name
    return bool(is_tag) and prompt.rstrip().endswith(">") and f"</{name}>" in prompt


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
