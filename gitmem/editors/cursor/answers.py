"""What Cursor's hooks print."""

import os

from gitmem import quick_json
from gitmem.editors import notices
from gitmem.editors.cursor.code_page import repaired

RULES_PATH = ".cursor/rules/gitmem.mdc"
RULES_CACHE_SECONDS = 5  # a rules file younger than this may not have been noticed
MOST_CHARACTERS = 9500  # beyond 10,000, shared with other hooks, the context is spilled to a file
_PLACEHOLDER_CHAT = "empty-state-draft"


def read(payload: bytes) -> tuple[str, str, list[str]]:
    """The chat, the prompt and the workspace's roots. Without a chat there is nothing to answer."""
    fields = quick_json.read_object(payload)
    chat = _text(fields.get("conversation_id")) or _text(fields.get("session_id"))
    prompt, listed = _text(fields.get("prompt")), fields.get("workspace_roots")
    roots = [root for root in (listed if isinstance(listed, list) else []) if _text(root)]
    roots = [_local(root) for root in roots or filter(None, [os.environ.get("CURSOR_PROJECT_DIR")])]
    if any(root[1:2] == ":" for root in roots):
        prompt, roots = repaired(prompt), [repaired(root) for root in roots]
    if notices.is_wake_up(prompt):
        prompt = ""
    return "" if chat == _PLACEHOLDER_CHAT else chat, prompt, roots


def reply(context: str, payload: bytes) -> bytes:
    added = {"additional_context": context} if context else {}
    return quick_json.written({"continue": True, **added}).encode()


def failed_output(payload: bytes) -> str:
    """What a shell command printed, if it failed by itself."""
    fields = quick_json.read_object(payload)
    if fields.get("tool_name") != "Shell" or fields.get("is_interrupt") is True:
        return ""
    result = fields.get("tool_output")
    result = (
        result if isinstance(result, dict) else quick_json.read_object(_text(result).encode(errors="replace"))
    )
    printed = [
        result.get(name)
        for name in ("output", "stdout", "stderr")
        if result.get("exitCode", result.get("exit_code"))
    ]
    return "\n".join(map(_text, [*printed, fields.get("error_message")]))


def tool_reply(context: str, payload: bytes) -> bytes:
    return quick_json.written({"additional_context": context}).encode()


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _local(root: str) -> str:
    """Cursor spells a Windows path /c:/Users/..."""
    return root[1:] if root[:1] == "/" and root[2:3] == ":" and root[1].isalpha() else root
