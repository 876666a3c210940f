"""Translates Codex's hook payloads to events.

They say neither who wrote a prompt nor how a command ended, so that is read from the rollout, Codex's transcript.
"""

from pathlib import Path

from gitmem.editors.codex import AUTHOR_BY_MODE, author_of, tools
from gitmem.editors.events import Activity, Author, Event
from gitmem.editors.json_values import object_in, text_in
from gitmem.editors.rows import last_row_with
from gitmem.editors.terminal import TerminalPayload
from gitmem.editors.terminal.events import translate


def event_of(payload: TerminalPayload) -> Event:
    return translate(payload, _add_tool_use, _author_of)


def _author_of(payload: TerminalPayload) -> Author:
    rollout = Path(payload.transcript)
    if not payload.transcript:
        return AUTHOR_BY_MODE.get(text_in(payload.fields, "codex_mode"), "user")
    started = last_row_with(rollout, '"task_started"', f'"{text_in(payload.fields, "turn_id")}"')
    turn = object_in(started.get("payload"))
    session = {} if "turn_attribution" in turn else last_row_with(rollout, '"session_meta"')
    return author_of(turn, object_in(session.get("payload")))


def _add_tool_use(activity: Activity, payload: TerminalPayload) -> None:
    arguments = object_in(payload.fields.get("tool_input"))
    call = tools.start(
        activity, text_in(payload.fields, "tool_name"), arguments, text_in(payload.fields, "cwd")
    )
    tools.finish(call, payload.fields.get("tool_response"))
    rollout, call_id = payload.transcript, text_in(payload.fields, "tool_use_id")
    for step in call.steps:
        if step.kind == "run" and step.outcome == "unknown" and rollout and call_id:
            row = last_row_with(Path(rollout), f'"{call_id}"', '"exit_code"')
            event = object_in(row.get("payload"))
            tools.set_exit_code(step, (object_in(event.get("item")) or event).get("exit_code"))
