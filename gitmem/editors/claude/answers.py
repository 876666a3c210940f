"""What Claude Code's hooks print."""

import os

from gitmem import quick_json
from gitmem.editors.terminal import replies

RULES_PATH = ""  # it loads no file of ours, so a chat is given the rules when it starts
MOST_CHARACTERS = 9500
has_forgotten = replies.has_forgotten
reply = tool_reply = replies.reply


def read(payload: bytes) -> tuple[str, str, list[str]]:
    return replies.read(payload, os.environ.get("CLAUDE_PROJECT_DIR", ""))


def failed_output(payload: bytes) -> str:
    fields = quick_json.read_object(payload)
    failed = fields.get("tool_name") in ("Bash", "PowerShell") and not fields.get("is_interrupt")
    return str(fields.get("error") or "") if failed else ""
