"""Reads Codex's hook payloads. They say neither who wrote a prompt nor how a command ended, but its rollout does."""

from gitmem.editors.codex import tools
from gitmem.editors.codex.transcript import author_of
from gitmem.editors.events import Activity, Author, Event
from gitmem.editors.json_values import object_in, text_in
from gitmem.editors.rows import last_row_with
from gitmem.editors.terminal import events


def parse(name: str, data: bytes, project_folder: str = "") -> Event:
    """Codex sets no project folder, so one in the environment is another editor's."""
    return events.parse(name, data, "", _add_tool_use, _author_of)


def _author_of(payload: events.Payload) -> Author:
    rollout = events.transcript_of(payload)
    if rollout is None:
        # The app saves every chat that a person has, but not those that it holds by itself, as for suggestions.
        mode = payload.get("codex_mode")
        return "headless" if mode == "exec" else "program" if mode == "app-server" else "user"
    started = last_row_with(rollout, '"task_started"', f'"{text_in(payload, "turn_id")}"')
    turn = object_in(started.get("payload"))
    session = {} if "turn_attribution" in turn else last_row_with(rollout, '"session_meta"')
    return author_of(turn, object_in(session.get("payload")))


def _add_tool_use(activity: Activity, payload: events.Payload) -> None:
    arguments = object_in(payload.get("tool_input"))
    call = tools.start(activity, text_in(payload, "tool_name"), arguments, text_in(payload, "cwd"))
    tools.finish(call, payload.get("tool_response"))
    rollout, call_id = events.transcript_of(payload), text_in(payload, "tool_use_id")
    for step in call.steps:
        if step.kind == "run" and step.outcome == "unknown" and rollout and call_id:
            row = last_row_with(rollout, f'"{call_id}"', '"exit_code"')
            event = object_in(row.get("payload"))
            tools.set_exit_code(step, (object_in(event.get("item")) or event).get("exit_code"))
