"""The editors other than Cursor. They run the same hook and server, which Cursor's checks have tried out."""

from collections.abc import Iterator
from functools import partial

from gitmem.doctor.findings import Finding, Patient, ok, problem
from gitmem.doctor.registration import other_editors, other_hooks
from gitmem.editors.launch import server_entry


def others(patient: Patient) -> Iterator[Finding]:
    home, editors = patient.home.path, other_editors().values()
    if any(other_hooks(patient)):  # the shared judgement reports those
        return
    if not editors:
        yield ok("There is no editor here but Cursor.")
    for editor in editors:
        wanted = {event: group["hooks"][0]["command"] for event, group in editor.wanted(home).items()}
        scopes = [scope for scope in patient.scopes if editor.registered(scope)]
        if not scopes:
            yield Finding("skipped", f"{editor.TITLE} is here, and has no hooks. `gitmem install` adds them.")
        for scope in scopes:
            server = editor.registered_server(scope) or {}
            if editor.registered(scope) != wanted:
                yield problem(
                    f"The hooks of {editor.TITLE} are out of date.", fix=partial(editor.install, home, scope)
                )
            elif server.get("command") != server_entry(home)["command"]:
                fix = partial(editor.install_server, home, scope)
                yield problem(f"{editor.TITLE} lacks the MCP server, or has an old one.", fix=fix)
            else:
                yield ok(f"{editor.TITLE} has the hooks and the MCP server.")
