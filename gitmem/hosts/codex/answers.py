"""What Codex's hooks print."""

from gitmem.hosts.terminal import replies

RULES_PATH = ""  # it loads no file of ours, so a chat is given the rules when it starts
MOST_CHARACTERS = 9000
COUNTS_BYTES = True  # its limit is about 2,500 tokens
read = replies.read
has_forgotten = replies.has_forgotten
reply = tool_reply = replies.reply


def failed_output(payload: bytes) -> str:
    """Codex does not tell a hook that a command failed."""
    return ""
