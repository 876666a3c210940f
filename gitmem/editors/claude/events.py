"""Translates Claude Code's hook payloads to events."""

from gitmem.editors.claude import tools
from gitmem.editors.claude.transcript import is_headless
from gitmem.editors.events import Activity, Author, Event
from gitmem.editors.json_values import object_in, text_in
from gitmem.editors.terminal import TerminalPayload
from gitmem.editors.terminal.events import translate


def event_of(payload: TerminalPayload) -> Event:
    return translate(payload, _add_tool_use, _author_of)


def _author_of(payload: TerminalPayload) -> Author:
    """Tells `claude -p` from a person, by the two environment variables that the hook added to the payload."""
    entrypoint = text_in(payload.fields, "CLAUDE_CODE_ENTRYPOINT")
    attended = text_in(payload.fields, "CLAUDE_CODE_SESSION_ATTENDED")
    if entrypoint == "cli" or attended == "1":
        return "user"
    # A `claude -p` that an agent starts inherits the entrypoint of the IDE extension, but is not attended.
    if attended == "0" or is_headless(entrypoint):
        return "headless"
    # The IDE extension and the desktop app go through the SDK too, but name themselves.
    return "headless" if payload.fields.get("source") == "sdk" and not entrypoint else "user"


def _add_tool_use(activity: Activity, payload: TerminalPayload) -> None:
    name, response = text_in(payload.fields, "tool_name"), payload.fields.get("tool_response")
    call = tools.start(
        activity, name, object_in(payload.fields.get("tool_input")), text_in(payload.fields, "cwd")
    )
    details = response if isinstance(response, dict) else {}
    if payload.fields.get("is_interrupt"):
        details = details | {"interrupted": True}
    failed = payload.fields["hook_event_name"] == "PostToolUseFailure"
    tools.finish(call, text_in(payload.fields, "error") or tools.text_of(response), details, failed)
