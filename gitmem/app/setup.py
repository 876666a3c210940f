"""The operations that set gitmem up on a machine, take it off again, and pause it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitmem import config, health, state
from gitmem.app.core import App
from gitmem.app.remotes import absolute
from gitmem.capture import pause
from gitmem.editors import registry
from gitmem.editors.launch import server_entry
from gitmem.editors.protocol import Installer
from gitmem.errors import GitmemError
from gitmem.files import shipped
from gitmem.git import require_version
from gitmem.home import Home
from gitmem.project.projects import Project
from gitmem.store.store import Store
from gitmem.sync.encrypted.enrol import Enrolment, Wish
from gitmem.sync.git_command import GitCommand
from gitmem.text import count


def open_or_create(
    home: Home, remote: str | None, allow_public: bool, interactive: bool, wish: Wish | None = None
) -> App:
    """Open the store, or make one. A remote is checked first, so that a refusal leaves nothing behind."""
    require_version()
    settings, wish, enrolment = config.load(home), wish or Wish(), None
    if remote is None and wish.is_stated:
        if not settings.remote:
            raise GitmemError("Encryption is for a remote. Give --remote URL as well.")
        remote = settings.remote
    if remote is not None:
        remote = absolute(remote)
        command = GitCommand(settings.sync_timeout, interactive)
        enrolment = Enrolment(home, settings, remote, None, wish, command)
        enrolment.examine(allow_public)
    app = App(Store.create(home))
    if enrolment:
        enrolment.keep(app.store)
    if remote or not home.config.exists():
        app.store.configure("remote", remote or "")
    if not app.config.remote:  # else the first sync brings the branch, or starts it
        app.store.start_global_branch()
    health.clear(home, "store")
    return app


def start(app: App, workspace: Path | None, interactive: bool, tell: Callable[..., None]) -> list[str]:
    """Do the rest of `init`: register with the editors, fetch memory, and write the first rules files.

    A step that fails does not hold up the others. Returns what failed; `tell` is given the lines on what was done.
    """
    failures = []
    # Adding a remote or upgrading runs `init` again, and must not begin to capture the projects that were left out.
    chosen = [] if workspace or _has_hooks(None) else list(filter(_has_hooks, app.workspaces.folders()))
    folders: Sequence[Path | None] = chosen or [workspace]
    for folder in folders:
        try:
            tell(*_register(app, folder))
        except GitmemError as refusal:
            failures.append(str(refusal))
    if chosen:
        tell("Only the projects set up with --here are captured. `gitmem install --global` captures all.")
    try:
        app.drain()
        synced = app.sync(interactive)
        if synced and synced.pulled:
            tell(f"Fetched global memory and {count(len(app.projects.all()), 'project')}.")
    except GitmemError as failure:
        failures.append(str(failure))
    app.store.start_global_branch()
    app.add_workspace(app.find_project(None))
    app.refresh()
    return failures


def install(app: App, workspace: Path | None, project: Project | None = None) -> list[str]:
    """Register with the editors, for every project or one workspace, and give `project` its rules file."""
    with app.changing():
        done = _register(app, workspace)
        app.add_workspace(project)
    return done


def _register(app: App, workspace: Path | None) -> list[str]:
    """Register the hooks and the MCP server with each editor on this machine. Returns what was done."""
    app.workspaces.set_installed(True)
    if workspace:  # first, so that `uninstall` finds it even if a step is refused
        app.add_workspace(app.projects.at(workspace))
    # The plugin has no environment of its own, and runs this one.
    state.LAUNCH.write(
        app.home,
        {"python": server_entry(app.home.path)["command"], "hooks": str(shipped("hooks"))},
    )
    steps = [step for editor in present_editors() for step in (editor.install, editor.install_server)]
    return _each_of([partial(step, app.home.path, workspace) for step in steps])


def present_editors() -> list[Installer]:
    return [editor.installer for editor in registry.present()]


def uninstall(app: App, everything: bool, workspace: Path | None) -> list[str]:
    """Remove `everything`, or only the hooks of one workspace or (with None) the global ones. Memory stays."""
    with app.store.lock():
        folders = list(dict.fromkeys([*app.workspaces.folders(), *filter(None, [workspace])]))
        if everything:
            app.workspaces.set_installed(False)
            done = uninstall_hooks([None])
            for folder in filter(_has_settings, folders):
                done += _or_refusal(partial(uninstall_hooks, [folder]))
        else:
            done = uninstall_hooks([workspace])
            folders = [] if _has_hooks(None) else [folder for folder in folders if not _has_hooks(folder)]
        for folder in folders:
            done += _or_refusal(partial(_remove_rules, app, folder))
    return done


def uninstall_hooks(workspaces: list[Path | None]) -> list[str]:
    """Remove the hooks and the MCP server from these workspaces. None means the global settings. It needs no store."""
    steps = [step for editor in present_editors() for step in (editor.uninstall, editor.uninstall_server)]
    return _each_of([partial(step, workspace) for workspace in workspaces for step in steps])


def _each_of(steps: Sequence[Callable[[], list[str]]]) -> list[str]:
    """Run every step, even if one is refused. The error then tells what was done as well."""
    done, refusals = [], []
    for step in steps:
        try:
            done += step()
        except GitmemError as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise GitmemError("\n".join(refusals + done))
    return done


def _remove_rules(app: App, folder: Path) -> list[str]:
    return [f"Removed the rules file from {folder}."] if app.workspaces.forget(folder) else []


def _or_refusal(removal: Callable[[], list[str]]) -> list[str]:
    """Run a removal and return its refusal as a line, so that one damaged workspace does not hold up the rest."""
    try:
        return removal()
    except GitmemError as refusal:
        return [str(refusal)]


def _has_settings(workspace: Path) -> bool:
    """Say whether a workspace has the hooks or the server, which may be there alone if the hooks were refused."""
    with suppress(GitmemError):
        if registry.DEFAULT.installer.registered_server(workspace):
            return True
    return _has_hooks(workspace)


def _has_hooks(workspace: Path | None) -> bool:
    try:
        return any(editor.registered(workspace) for editor in present_editors())
    except GitmemError:  # a file that cannot be parsed runs no hook
        return False


def set_paused(app: App, paused: bool) -> None:
    """Pause or resume capture, after committing the turns that came before."""
    with app.store.lock():
        try:
            with app.changing():
                app.drain()
        except GitmemError as error:  # a pause must take effect whatever else is wrong
            health.report(app.home, "worker", error)
        finally:
            pause.set_paused(app.home, paused)
