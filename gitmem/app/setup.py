"""Setting gitmem up on a machine, taking it off again, and choosing what it may see."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType

from gitmem import config, health
from gitmem.app.core import Core
from gitmem.capture import pause
from gitmem.editors import registry
from gitmem.editors.launch import server_entry
from gitmem.errors import GitmemError
from gitmem.files import shipped, write_state
from gitmem.git import require_version
from gitmem.home import Home
from gitmem.project.privacy import Privacy, matching
from gitmem.project.projects import Project
from gitmem.project.remote_url import RemoteUrl
from gitmem.store.store import Store
from gitmem.sync.encrypted.enrol import Enrolment, Wish
from gitmem.sync.git_command import GitCommand
from gitmem.sync.remotes import routing_for


def open_or_create(
    home: Home, remote: str | None, allow_public: bool, interactive: bool, wish: Wish | None = None
) -> Core:
    """A remote is vetted first, so that a refusal leaves nothing behind."""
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
    core = Core(Store.create(home))
    if enrolment:
        enrolment.keep(core.store)
    if remote or not home.config.exists():
        core.store.configure("remote", remote or "")
    if not core.store.config.remote:  # else the first sync brings the branch, or starts it
        core.store.start_global_branch()
    health.clear(home, "store")
    return core


def install(core: Core, workspace: Path | None) -> list[str]:
    """For every project, or for one workspace."""
    core.workspaces.set_installed(True)
    if workspace:  # first, so that `uninstall` finds it even if a step is refused
        core.visit(core.projects.at(workspace))
    # The plugin has no environment of its own, and runs this one.
    write_state(
        core.home.state / "launch.json",
        {"python": server_entry(core.home.path)["command"], "hooks": str(shipped("hooks"))},
    )
    steps = [step for editor in present_editors() for step in (editor.install, editor.install_server)]
    return _each_of([partial(step, core.home.path, workspace) for step in steps])


def present_editors() -> list[ModuleType]:
    return [editor for name in registry.names() if (editor := registry.part(name, "install")).is_present()]


def uninstall(core: Core, everything: bool, workspace: Path | None) -> list[str]:
    """Everything, or only the hooks of one workspace or (with None) the global ones. Memory stays."""
    with core.store.lock():
        folders = list(dict.fromkeys([*core.workspaces.folders(), *filter(None, [workspace])]))
        if everything:
            core.workspaces.set_installed(False)
            done = uninstall_hooks([None])
            for folder in filter(_has_settings, folders):
                done += _or_refusal(partial(uninstall_hooks, [folder]))
        else:
            done = uninstall_hooks([workspace])
            folders = [] if _has_hooks(None) else [folder for folder in folders if not _has_hooks(folder)]
        for folder in folders:
            done += _or_refusal(partial(_remove_rules, core, folder))
    return done


def uninstall_hooks(workspaces: list[Path | None]) -> list[str]:
    steps = [step for editor in present_editors() for step in (editor.uninstall, editor.uninstall_server)]
    return _each_of([partial(step, workspace) for workspace in workspaces for step in steps])


def _each_of(steps: Sequence[Callable[[], list[str]]]) -> list[str]:
    """A file that is refused does not hold up the others. The error tells what was done as well."""
    done, refusals = [], []
    for step in steps:
        try:
            done += step()
        except GitmemError as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise GitmemError("\n".join(refusals + done))
    return done


def _remove_rules(core: Core, folder: Path) -> list[str]:
    return [f"Removed the rules file from {folder}."] if core.workspaces.forget(folder) else []


def _or_refusal(removal: Callable[[], list[str]]) -> list[str]:
    """One damaged workspace does not keep gitmem installed in the rest."""
    try:
        return removal()
    except GitmemError as refusal:
        return [str(refusal)]


def _has_settings(workspace: Path) -> bool:
    """The server may be there without the hooks, if those were refused."""
    with suppress(GitmemError):
        if registry.part(registry.DEFAULT, "install").registered_server(workspace):
            return True
    return _has_hooks(workspace)


def _has_hooks(workspace: Path | None) -> bool:
    try:
        return any(editor.registered(workspace) for editor in present_editors())
    except GitmemError:  # a file that cannot be parsed runs no hook
        return False


def set_paused(core: Core, paused: bool) -> None:
    with core.store.lock():
        try:
            with core.changing():
                core.drain()
        except GitmemError as error:  # a pause must take effect whatever else is wrong
            health.report(core.home, "worker", error)
        finally:
            pause.set_paused(core.home, paused)


def set_privacy(core: Core, project: Project, wanted: Privacy) -> None:
    """Recorded as the project's branch, which stays true when its folder moves or its remote changes."""
    store = core.store
    if project.doubt and not project.aliases:
        raise GitmemError(project.doubt)
    project = core.projects.register(project)
    names = core.projects.names(project)
    own = [name for name in names if name.startswith("project/")]
    lists = {"ignore": store.config.ignore, "local_only": store.config.local_only}
    lists = {key: [pattern for pattern in patterns if pattern not in own] for key, patterns in lists.items()}
    for key in {"synced": ("ignore", "local_only"), "local": ("ignore",), "off": ()}[wanted]:
        if covering := matching(lists[key], names):
            raise GitmemError(
                f"The pattern {covering[0]!r} in `{key}` covers {project.name}. Change that setting."
            )
    if wanted != "synced":
        lists["ignore" if wanted == "off" else "local_only"].append(project.branch)
    for key in sorted(lists, key=lambda key: project.branch not in lists[key]):  # never public in between
        store.configure(key, lists[key])
    core.projects.note_privacy_set(project, wanted)
    core.workspaces.add(project)


def set_project_remote(
    core: Core,
    meant: Project | str,
    url: str | None,
    allow_public: bool,
    interactive: bool,
    wish: Wish | None = None,
) -> None:
    """For a project, or for all that match a pattern. With no URL, they go back to the main remote."""
    store = core.store
    if url is not None:
        url = absolute(url)
        if url == store.config.remote:
            raise GitmemError("That is the main remote. `gitmem projects remote main` sends a project there.")
        command = GitCommand(store.config.sync_timeout, interactive)
        covered_by = meant.branch if isinstance(meant, Project) else meant
        enrolment = Enrolment(core.home, store.config, url, covered_by, wish or Wish(), command)
        enrolment.examine(allow_public)
        enrolment.keep(store)
    with store.lock():
        project = core.visit_for_writing(meant) if isinstance(meant, Project) else None
        pattern = project.branch if project else str(meant)
        routes = [
            route for route in store.config.project_remotes if not route.startswith(pattern + config.ROUTE)
        ]
        own = [pattern + config.ROUTE + url] if url else []
        if project or not own or own[0] not in store.config.project_remotes:  # the first match decides
            store.configure("project_remotes", own + routes if project else routes + own)
        if url is None:
            routing = routing_for(core.projects)
            covered = [each for each in core.projects.all() if matching([pattern], core.projects.names(each))]
            for each in covered:
                routing.release(each)


def absolute(remote: str) -> str:
    remote = remote.strip()
    if not remote or remote.startswith("-"):
        raise GitmemError(f"{remote!r} is not a git URL. Give the URL of an empty private repository.")
    is_path = RemoteUrl.parse(remote).scheme == "file" and not remote.startswith("file:")
    return os.path.abspath(os.path.expanduser(remote)) if is_path else remote
