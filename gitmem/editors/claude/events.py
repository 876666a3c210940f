"""Translates Claude Code's hook payloads to events."""

from gitmem.editors.claude import author_of, tools
from gitmem.editors.events import Activity, Event
from gitmem.editors.json_values import object_in, text_in
from gitmem.editors.terminal import TerminalPayload
from gitmem.editors.terminal.events import translate


def event_of(payload: TerminalPayload) -> Event:
    return translate(payload, _add_tool_use, lambda sent: author_of(sent.fields))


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
