"""What Codex's hooks print."""

import os

from gitmem import quick_json
from gitmem.editors.terminal import replies

RULES_PATH = ""  # it loads no file of ours, so a chat is given the rules when it starts
MOST_CHARACTERS = 9000
COUNTS_BYTES = True  # its limit is about 2,500 tokens
read = replies.read
reply = tool_reply = replies.reply


def has_forgotten(payload: bytes) -> bool:
    """Rewinding the first prompt drops the rules too. Codex then resumes in a new file with no history."""
    fields = quick_json.read_object(payload)
    rollout = fields.get("transcript_path")
    if (
        fields.get("source") != "resume"
        or not isinstance(rollout, str)
        or "_" not in os.path.basename(rollout)
    ):
        return replies.has_forgotten(payload)
    try:
        with open(rollout, "rb") as file:
            start = file.read(1 << 20)
    except OSError:
        return False
    return b'"history_base"' not in start and b'"task_complete"' not in start


def failed_output(payload: bytes) -> str:
    """Codex does not tell a hook that a command failed."""
    return ""
