"""What is registered with Cursor, for the user and for this workspace."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gitmem.doctor.exercises import PATIENCE_SECONDS, chat_through, last_line, search_through
from gitmem.doctor.findings import CannotCheck, Finding, Patient, ok, problem
from gitmem.doctor.registration import HookCommand, can_start, cursor_hooks, registered
from gitmem.editors import registry
from gitmem.editors.cursor import install
from gitmem.editors.launch import hook_command, server_entry
from gitmem.errors import GitmemError

# A workspace's settings may have come with a clone, so a command in them runs only if it is this gitmem's.
_NOT_THIS_ONE = "is not the one that this gitmem would register, so it was not run."


def interpreter(patient: Patient) -> Iterator[Finding]:
    scopes = registered(patient, registry.DEFAULT)
    if not scopes:
        raise CannotCheck("It needs the hooks.")
    for scope, commands in scopes.items():
        fix = partial(install.install, patient.home.path, scope)
        if not _may_run(patient, scope, commands):
            yield problem(f"A hook in {install.hooks_file(scope)} {_NOT_THIS_ONE}", fix=fix)
            continue
        for python in filter(can_start, sorted({command.python for command in commands.values()})):
            if fault := _fault_of(python):
                yield problem(f"The hooks run {python}, which {fault}.", fix=fix)
            else:
                yield ok(f"{python} can run gitmem.")


def _fault_of(python: str) -> str:
    command = [python, "-E", "-P", "-c", "import gitmem.worker, gitmem.capture.drain"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_SECONDS
        )
    except OSError as error:
        return f"cannot be started: {error.strerror}"
    except subprocess.TimeoutExpired:
        return "does not answer"
    return f"cannot load gitmem: {last_line(done.stderr)}" if done.returncode else ""


def hooks(patient: Patient) -> Iterator[Finding]:
    if any(cursor_hooks(patient)):  # the shared judgement reports those
        return
    scopes = registered(patient, registry.DEFAULT)
    if not scopes:
        plugin = "The plugin's hooks are used, and Cursor alone can run those."
        yield Finding("skipped", plugin if install.has_plugin() else "Cursor has no hooks.")
    for scope, commands in scopes.items():
        file, fix = install.hooks_file(scope), partial(install.install, patient.home.path, scope)
        if not _may_run(patient, scope, commands) or any(
            map(_fault_of, {c.python for c in commands.values()})
        ):
            yield Finding("skipped", "It needs the interpreter.")
        elif fault := chat_through(commands):
            yield problem(f"A trial chat through the hooks in {file} failed: {fault.rstrip('.')}.", fix=fix)
        else:
            yield ok(f"A trial chat through the hooks in {file} reached a rules file.")


def server(patient: Patient) -> Iterator[Finding]:
    home = patient.home
    entries = {scope: entry for scope in patient.scopes if (entry := install.registered_server(scope))}
    if not entries and not install.has_plugin():
        hooked = list(registered(patient, registry.DEFAULT))
        fix = partial(install.install_server, home.path, hooked[0]) if hooked else None
        yield problem("The MCP server is not registered.", "Run `gitmem install`.", fix)
    for scope, entry in entries.items():
        fix, wanted = partial(install.install_server, home.path, scope), server_entry(home.path)
        store = Path(entry.get("env", {}).get("GITMEM_HOME", "~/.gitmem")).expanduser()
        if scope and any(entry.get(key) != value for key, value in wanted.items()):
            advice = "Remove it from that file, and run `gitmem install --here`."
            yield problem(f"The server in {scope / install.MCP_PATH} {_NOT_THIS_ONE}", advice, fix)
        elif not shutil.which(str(entry.get("command"))):
            yield problem(f"The MCP server runs {entry.get('command')}, which is not there.", fix=fix)
        elif os.path.realpath(store) != os.path.realpath(home.path):
            told = f"The MCP server uses {store}, and not {home.path}."
            yield problem(told, "Run `gitmem install`.", None if store.exists() else fix)
        else:
            _ = patient.core  # the server cannot answer without it
            try:
                yield ok(f"The server offers {search_through(entry)} tools, and answered a search.")
            except GitmemError as failure:
                yield problem(f"The MCP server failed: {str(failure).rstrip('.')}.", fix=fix)


def _may_run(patient: Patient, scope: Path | None, commands: dict[str, HookCommand]) -> bool:
    ours = HookCommand(hook_command(patient.home.path, "cursor", "stop"))
    return scope is None or all(
        (command.python, command.folder) == (ours.python, ours.folder)
        and command.text == hook_command(command.store, "cursor", event)
        for event, command in commands.items()
    )
