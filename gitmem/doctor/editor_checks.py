"""Checks of what is registered with each editor: the hooks, their Python and the MCP server.

Cursor's are tried out. The other editors run the same hook and server, so their entries are only read.
"""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gitmem import state
from gitmem.doctor.findings import CannotCheck, Installation, Result, ok, problem
from gitmem.editors import registry
from gitmem.editors.cursor import install as cursor_install
from gitmem.editors.launch import HookCommand, hook_command, manifest, server_entry
from gitmem.editors.protocol import Editor
from gitmem.errors import GitmemError

# A workspace's settings may have come with a clone, so a command in them runs only if it is this gitmem's.
_NOT_THIS_ONE = "is not the one that this gitmem would register, so it was not run."
# Without these, which an earlier release did not register, every chat is still captured.
_ONLY_ANSWERED = ("PreToolUse", "SubagentStart")
_DEFAULT = registry.DEFAULT.installer


def registered(here: Installation, editor: Editor) -> dict[Path | None, dict[str, HookCommand]]:
    """The editor's hooks by event: the user's under None, and this workspace's under its folder."""
    return {
        scope: {event: HookCommand(command) for event, command in commands.items()}
        for scope in here.scopes
        if (commands := editor.installer.registered(scope))
    }


def _can_start(python: str) -> bool:
    return os.path.isfile(python) and os.access(python, os.X_OK)


def read_interpreter(here: Installation) -> Iterator[Result]:
    """Looks for the Python that Cursor's hooks name, without starting it."""
    return _interpreters(here, registry.DEFAULT)


def read_hooks(here: Installation) -> Iterator[Result]:
    """Reads Cursor's hooks, for missing ones and for entries that would stop them from running."""
    scopes = registered(here, registry.DEFAULT)
    if not scopes and not _DEFAULT.has_plugin():
        # A fix must not start capturing everywhere for someone who chose single projects, or none.
        was_global = not state.UNINSTALLED.exists(here.home) and _DEFAULT.registered_server()
        others = any(registered(here, editor) for editor in _other_editors())
        if was_global or not others:
            fix = partial(_DEFAULT.install, here.home.path) if was_global else None
            message = "No hooks are installed in Cursor, so its" if others else "No hooks are installed, so"
            yield problem(f"{message} chats are not captured.", "Run `gitmem install`.", fix)
    yield from _commands(here, registry.DEFAULT)
    yield from _obstacles(here, registry.DEFAULT)


def read_other_hooks(here: Installation) -> Iterator[Result]:
    """Reads the hooks of the other editors on this machine."""
    for editor in _other_editors():
        try:
            yield from _interpreters(here, editor)
            yield from _commands(here, editor)
            yield from _obstacles(here, editor)
        except GitmemError as unreadable:
            yield problem(str(unreadable))


def _other_editors() -> list[Editor]:
    """The editors on this machine, other than Cursor."""
    return [editor for editor in registry.present() if editor is not registry.DEFAULT]


def _interpreters(here: Installation, editor: Editor) -> Iterator[Result]:
    for scope, commands in registered(here, editor).items():
        for python in sorted({command.python for command in commands.values()}):
            if not _can_start(python):
                message = f"{editor.title}'s hooks run {python}, which cannot be started, so chats are not captured."
                yield problem(message, fix=partial(editor.installer.install, here.home.path, scope))


def _commands(here: Installation, editor: Editor) -> Iterator[Result]:
    home = here.home.path
    for scope, commands in registered(here, editor).items():
        title, fix = editor.title, partial(editor.installer.install, home, scope)
        folders, stores = {c.folder for c in commands.values()}, {c.store for c in commands.values()}
        if missing := [event for event in manifest(editor.name) if event not in (*commands, *_ONLY_ANSWERED)]:
            yield problem(f"{title} lacks the hooks for {', '.join(missing)}.", fix=fix)
        elif gone := [folder for folder in folders if not os.path.isfile(folder / "gitmem_hook.py")]:
            yield problem(f"{title}'s hooks cannot start: gitmem is no longer in {gone[0]}.", fix=fix)
        elif others := [store for store in stores if store.resolve() != home.resolve()]:
            advice = "Set GITMEM_HOME to that store, or run `gitmem install` to use this one."
            message = f"{title}'s hooks write to {others[0]}, and not to {home}."
            yield problem(message, advice, None if others[0].exists() else fix)


def _obstacles(here: Installation, editor: Editor) -> Iterator[Result]:
    if registered(here, editor):
        for obstacle in editor.installer.obstacles(here.workspace):
            yield problem(obstacle.problem, obstacle.advice)


def try_interpreter(here: Installation) -> Iterator[Result]:
    """Loads gitmem in each Python that Cursor's hooks name."""
    from gitmem.doctor.trials import why_unable_to_load

    scopes = registered(here, registry.DEFAULT)
    if not scopes:
        raise CannotCheck("It needs the hooks.")
    for scope, commands in scopes.items():
        fix = partial(_DEFAULT.install, here.home.path, scope)
        if not _may_run(here, scope, commands):
            yield problem(f"A hook in {_DEFAULT.hooks_file(scope)} {_NOT_THIS_ONE}", fix=fix)
            continue
        for python in filter(_can_start, sorted({command.python for command in commands.values()})):
            if fault := why_unable_to_load(python):
                yield problem(f"The hooks run {python}, which {fault}.", fix=fix)
            else:
                yield ok(f"{python} can run gitmem.")


def try_hooks(here: Installation) -> Iterator[Result]:
    """Sends a chat through Cursor's registered hooks."""
    from gitmem.doctor.trials import chat_through, why_unable_to_load

    scopes = registered(here, registry.DEFAULT)
    if not scopes:
        plugin = "The plugin's hooks are used, and Cursor alone can run those."
        yield Result("skipped", plugin if _DEFAULT.has_plugin() else "Cursor has no hooks.")
    for scope, commands in scopes.items():
        file, fix = _DEFAULT.hooks_file(scope), partial(_DEFAULT.install, here.home.path, scope)
        if not _may_run(here, scope, commands) or any(
            map(why_unable_to_load, {c.python for c in commands.values()})
        ):
            yield Result("skipped", "It needs the interpreter.")
        elif fault := chat_through(commands):
            yield problem(f"A trial chat through the hooks in {file} failed: {fault.rstrip('.')}.", fix=fix)
        elif tools := cursor_install.unhooked_tools(scope):
            yield problem(f"The hooks in {file} are out of date: they pass over {', '.join(tools)}.", fix=fix)
        else:
            yield ok(f"A trial chat through the hooks in {file} reached a rules file.")


def try_server(here: Installation) -> Iterator[Result]:
    """Starts the MCP server that is registered with Cursor, and asks it for a search."""
    from gitmem.doctor.trials import search_through

    home = here.home
    entries = {scope: entry for scope in here.scopes if (entry := _DEFAULT.registered_server(scope))}
    if not entries and not _DEFAULT.has_plugin():
        hooked = list(registered(here, registry.DEFAULT))
        fix = partial(_DEFAULT.install_server, home.path, hooked[0]) if hooked else None
        yield problem("The MCP server is not registered.", "Run `gitmem install`.", fix)
    for scope, entry in entries.items():
        fix, wanted = partial(_DEFAULT.install_server, home.path, scope), server_entry(home.path)
        store = Path(entry.get("env", {}).get("GITMEM_HOME", "~/.gitmem")).expanduser()
        if scope and any(entry.get(key) != value for key, value in wanted.items()):
            advice = "Remove it from that file, and run `gitmem install --here`."
            yield problem(f"The server in {_DEFAULT.server_file(scope)} {_NOT_THIS_ONE}", advice, fix)
        elif not shutil.which(str(entry.get("command"))):
            yield problem(f"The MCP server runs {entry.get('command')}, which is not there.", fix=fix)
        elif os.path.realpath(store) != os.path.realpath(home.path):
            message = f"The MCP server uses {store}, and not {home.path}."
            yield problem(message, "Run `gitmem install`.", None if store.exists() else fix)
        else:
            _ = here.app  # the server cannot answer without it
            try:
                yield ok(f"The server offers {search_through(entry)} tools, and answered a search.")
            except GitmemError as failure:
                yield problem(f"The MCP server failed: {str(failure).rstrip('.')}.", fix=fix)


def _may_run(here: Installation, scope: Path | None, commands: dict[str, HookCommand]) -> bool:
    """Whether it is safe to run these hooks: they are the user's own, or exactly what this gitmem registers."""
    ours = HookCommand(hook_command(here.home.path, registry.DEFAULT.name, "stop"))
    return scope is None or all(
        (command.python, command.folder) == (ours.python, ours.folder)
        and command.text == hook_command(command.store, registry.DEFAULT.name, event)
        for event, command in commands.items()
    )


def compare_other_editors(here: Installation) -> Iterator[Result]:
    """Compares the other editors' entries with those that this gitmem would register."""
    home, editors = here.home.path, _other_editors()
    if not editors:
        yield ok("There is no editor here but Cursor.")
    for editor in editors:
        wanted = editor.installer.hook_commands(home)
        scopes = [scope for scope in here.scopes if editor.installer.registered(scope)]
        if not scopes:
            yield Result("skipped", f"{editor.title} is here, and has no hooks. `gitmem install` adds them.")
        for scope in scopes:
            server = editor.installer.registered_server(scope) or {}
            if (present := editor.installer.registered(scope)) != wanted:
                missing = " and ".join(event for event in wanted if event not in present)
                yield problem(
                    f"The hooks of {editor.title} are out of date{missing and f': they lack {missing}'}.",
                    fix=partial(editor.installer.install, home, scope),
                )
            elif server.get("command") != server_entry(home)["command"]:
                fix = partial(editor.installer.install_server, home, scope)
                yield problem(f"{editor.title} lacks the MCP server, or has an old one.", fix=fix)
            else:
                yield ok(f"{editor.title} has the hooks and the MCP server.")
