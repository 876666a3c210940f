"""Reads Claude Code's hook payloads."""

from gitmem.editors.claude import tools
from gitmem.editors.claude.transcript import is_headless
from gitmem.editors.events import Activity, Author, Event
from gitmem.editors.json_values import object_in, text_in
from gitmem.editors.terminal import events


def parse(name: str, data: bytes, project_folder: str = "") -> Event:
    return events.parse(name, data, project_folder, _add_tool_use, _author_of)


def _author_of(payload: events.Payload) -> Author:
    """Only the environment tells `claude -p` from a person, so the hook adds two variables to the payload."""
    entrypoint = text_in(payload, "CLAUDE_CODE_ENTRYPOINT")
    attended = text_in(payload, "CLAUDE_CODE_SESSION_ATTENDED")
    if entrypoint == "cli" or attended == "1":
        return "user"
    # A `claude -p` that an agent starts inherits the entrypoint of the IDE extension, but is not attended.
    if attended == "0" or is_headless(entrypoint):
        return "headless"
    # The IDE extension and the desktop app go through the SDK too, but name themselves.
    return "headless" if payload.get("source") == "sdk" and not entrypoint else "user"


def _add_tool_use(activity: Activity, payload: events.Payload) -> None:
    name, response = text_in(payload, "tool_name"), payload.get("tool_response")
    call = tools.start(activity, name, object_in(payload.get("tool_input")), text_in(payload, "cwd"))
    details = response if isinstance(response, dict) else {}
    if payload.get("is_interrupt"):
        details = details | {"interrupted": True}
    failed = payload["hook_event_name"] == "PostToolUseFailure"
    tools.finish(call, text_in(payload, "error") or tools.text_of(response), details, failed)
