"""Codex's hook payloads."""

from gitmem.hosts.codex import tools
from gitmem.hosts.events import Activity, Event
from gitmem.hosts.json_values import object_in, text_in
from gitmem.hosts.terminal import events


def parse(name: str, data: bytes, project_folder: str = "") -> Event:
    """Codex sets no project folder, so one in the environment is another editor's."""
    return events.parse(name, data, "", _add_tool_use)


def _add_tool_use(activity: Activity, payload: events.Payload) -> None:
    arguments = object_in(payload.get("tool_input"))
    if step := tools.add_call(activity, text_in(payload, "tool_name"), arguments, text_in(payload, "cwd")):
        tools.settle(step, payload.get("tool_response"))
