"""Claude Code's hook payloads."""

from gitmem.hosts.claude import tools
from gitmem.hosts.events import Activity, Event
from gitmem.hosts.json_values import object_in, text_in
from gitmem.hosts.terminal import events


def parse(name: str, data: bytes, project_folder: str = "") -> Event:
    return events.parse(name, data, project_folder, _add_tool_use)


def _add_tool_use(activity: Activity, payload: events.Payload) -> None:
    arguments, response = object_in(payload.get("tool_input")), payload.get("tool_response")
    step = tools.add_call(activity, text_in(payload, "tool_name"), arguments, text_in(payload, "cwd"))
    if step and (payload.get("is_interrupt") or object_in(response).get("interrupted")):
        step.outcome = "interrupted"
    elif step:
        failed = payload["hook_event_name"] == "PostToolUseFailure"
        tools.settle(activity, step, arguments, text_in(payload, "error") or tools.text_of(response), failed)
