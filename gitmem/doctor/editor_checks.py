"""The editors other than Cursor. They run the same hook and server, which Cursor's checks have tried out."""

from collections.abc import Iterator
from functools import partial

from gitmem.doctor.findings import Finding, Patient, ok, problem
from gitmem.doctor.registration import other_editors, other_hooks
from gitmem.editors.launch import server_entry


def others(patient: Patient) -> Iterator[Finding]:
    home, editors = patient.home.path, other_editors()
    if any(other_hooks(patient)):  # the shared judgement reports those
        return
    if not editors:
        yield ok("There is no editor here but Cursor.")
    for editor in editors:
        wanted = editor.installer.hook_commands(home)
        scopes = [scope for scope in patient.scopes if editor.installer.registered(scope)]
        if not scopes:
            yield Finding("skipped", f"{editor.title} is here, and has no hooks. `gitmem install` adds them.")
        for scope in scopes:
            server = editor.installer.registered_server(scope) or {}
            if editor.installer.registered(scope) != wanted:
                yield problem(
                    f"The hooks of {editor.title} are out of date.",
                    fix=partial(editor.installer.install, home, scope),
                )
            elif server.get("command") != server_entry(home)["command"]:
                fix = partial(editor.installer.install_server, home, scope)
                yield problem(f"{editor.title} lacks the MCP server, or has an old one.", fix=fix)
            else:
                yield ok(f"{editor.title} has the hooks and the MCP server.")
