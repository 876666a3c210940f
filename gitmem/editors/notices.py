"""Tells what an editor writes in the user's place from what the user typed.

The prompt hook imports this.
"""

# Blocks that an editor puts beside a prompt.
_CONTEXT_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
# Messages that set the agent to work with no user involved. All that follows the opening is the editor's too.
_WAKE_UPS = (
    "<task-notification",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<scheduled-task",
    "<subagent_notification",
    "<channel source=",
    "Another Claude session sent a message",
    "[SYSTEM NOTIFICATION",
    # Cursor puts these where the user's words go.
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    "The beginning of the above subagent result",
)
INTERRUPTION = "[Request interrupted by user"
# Records of what happened in the editor, which ask nothing of the agent.
_RECORDS = (
    INTERRUPTION,
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user_shell_command>",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<hook_prompt",
    "Stop hook feedback:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "# AGENTS.md instructions",
)
# Cursor words these itself when the user presses a button or the agent delegates.
_CANNED_REQUESTS = (
    "Implement the plan as specified, it is attached",
    "Execute the selected diff-tab",
    "You are the forked subagent",
)
_IMAGE_NOTES = ("[Image: source: ", "[Image source: ", "[Image: original ")
# Codex's editor extension lists the open files and the selection above this line.
_CODEX_REQUEST = "## My request for Codex:"


def typed_part(message: str) -> str:
    """Returns what a person may have typed in a message, which is nothing if it is the editor's notice."""
    text = _without_context(message)
    if text.startswith("#") and _CODEX_REQUEST in text:
        text = text.rpartition(_CODEX_REQUEST)[2].strip()
    if text.startswith(("<command-message>", "<command-name>")):
        name, arguments = _inside(text, "command-name"), _inside(text, "command-args")
        return f"/{name.lstrip('/')} {arguments}".strip() if name else ""
    if text.startswith(_WAKE_UPS + _RECORDS):
        return ""
    lines = text.split("\n")
    return "\n".join(line for line in lines if not line.startswith(_IMAGE_NOTES)).strip()


def is_wake_up(message: str) -> bool:
    """Whether the editor sent this message to set the agent to work."""
    text = _without_context(message)
    return text.startswith((*_WAKE_UPS, "<system_notification>"))


def is_canned(prompt: str) -> bool:
    """Whether the editor worded this request. A plan's title may stand above it."""
    return any(line.startswith(_CANNED_REQUESTS) for line in prompt.split("\n", 3)[:3])


def request_in(message: str) -> str:
    """Returns the request in a message, or nothing if the message is or looks like the editor's notice."""
    typed = typed_part(message)
    return "" if _is_one_element(typed) else typed


def _is_one_element(text: str) -> bool:
    """Whether the text is all inside one tag such as <some-notice>, the form that editors give new notices."""
    name, closed, _ = text[:60].removeprefix("<").partition(">")
    is_tag = bool(closed) and text[:1] == "<" and ("-" in name or "_" in name) and " " not in name
    return is_tag and text.endswith(f"</{name}>")


def _without_context(text: str) -> str:
    for tag in _CONTEXT_TAGS:
        kept, *blocks = text.split(f"<{tag}>")
        parts = [kept]
        for block in blocks:
            _, closed, after = block.partition(f"</{tag}>")
            # An unclosed tag is a block that was cut short if it opens the message, and otherwise a mention.
            parts.append(after if closed or not kept.strip() else f"<{tag}>{block}")
        text = "".join(parts)
    return text.strip()


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
