"""init, install, uninstall, pause, resume and privacy."""

from pathlib import Path
from typing import Annotated

import typer

from gitmem import setup
from gitmem.cli.common import ProjectOption, open_core, project_meant, project_needed
from gitmem.cli.output import can_ask, say
from gitmem.core import Core
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.project.privacy import STRICTNESS
from gitmem.project.remote_url import without_credentials
from gitmem.text import count

GlobalOption = Annotated[bool, typer.Option("--global", help="The hooks for every project.")]
HereOption = Annotated[bool, typer.Option("--here", help="The hooks for this project alone.")]
_PRIVACY = {
    "synced": "is captured, and pushed to your remote if you have one",
    "local": "is captured, and its memory stays on this machine",
    "off": "is not captured, and gets no rules file",
}


def init(
    remote: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A private git repository, empty or holding your memory."),
    ] = None,
    allow_public: Annotated[
        bool, typer.Option("--allow-public", help="Accept a remote that anyone can read.")
    ] = False,
    here: HereOption = False,
) -> None:
    """Create or fetch your memory, and register the editor's hooks.

    Running it again is harmless. Example: gitmem init --remote git@example.com:you/memory.git
    """
    home = Home.from_environment()
    existed = home.repository.exists()
    core = setup.open_or_create(home, remote, allow_public, can_ask())
    say(f"{'Found' if existed else 'Created'} the memory repository at {home.repository}.")
    failures = []
    try:
        say(*setup.install(core, _workspace(core) if here else None))
    except GitmemError as refusal:
        failures.append(str(refusal))
    try:
        core.drain()
        synced = core.sync(can_ask())
        if synced and synced.pulled:
            say(f"Fetched global memory and {count(len(core.projects.all()), 'project')}.")
    except GitmemError as failure:
        failures.append(str(failure))
    core.store.start_global_branch()
    core.visit(project_meant(core, None))
    core.refresh()
    say(*_what_leaves(core))
    if failures:
        raise GitmemError("\n".join(failures))


def _what_leaves(core: Core) -> list[str]:
    remote = without_credentials(core.store.config.remote)
    where = (
        f"Memories and redacted chat notes, of every project and global, will be pushed to {remote}."
        if remote
        else "Nothing will be pushed: memory stays on this machine until you run `gitmem init --remote URL`."
    )
    return [
        where,
        "In a project, `gitmem privacy local` keeps it on this machine and `gitmem privacy off` keeps it out.",
    ]


def _workspace(core: Core) -> Path:
    checkout = project_needed(core, None).checkout
    assert checkout
    return checkout.folder


def _one_scope(everywhere: bool, here: bool) -> None:
    if everywhere and here:
        raise GitmemError("Give --global or --here, not both.")


def install(everywhere: GlobalOption = False, here: HereOption = False) -> None:
    """Register the hooks, for every project unless you give --here."""
    _one_scope(everywhere, here)
    core = open_core()
    with core.changing():
        say(*setup.install(core, _workspace(core) if here else None))
        core.visit(project_meant(core, None))


def uninstall(everywhere: GlobalOption = False, here: HereOption = False) -> None:
    """Remove the hooks and the generated rules files. Memory is kept."""
    _one_scope(everywhere, here)
    home = Home.from_environment()
    if not home.repository.exists():
        say(*setup.uninstall_hooks([None, Path.cwd()]) or ["Nothing was installed."])
        return
    core = open_core()
    project = project_meant(core, None)
    workspace = _workspace(core) if here or (project and not everywhere) else None
    say(*setup.uninstall(core, not (everywhere or here), workspace) or ["Nothing was installed."])
    say(f"Your memory is still in {home.path}.")


def pause() -> None:
    """Stop capturing. Turns made while paused stay out for good."""
    setup.set_paused(open_core(), True)
    say("Paused, in every project. Nothing is captured until `gitmem resume`.")


def resume() -> None:
    """Capture again."""
    setup.set_paused(open_core(), False)
    say("Capturing. Turns made while paused stay out.")


def privacy(
    level: Annotated[str | None, typer.Argument(metavar="[synced|local|off]")] = None,
    project: ProjectOption = None,
) -> None:
    """Keep a project on this machine (local) or out of gitmem (off).

    For many projects at once: gitmem config set local_only '~/work,github.com/acme/*'
    """
    core = open_core()
    meant = project_needed(core, project)
    if level is not None:
        wanted = next((known for known in STRICTNESS if known == level.lower()), None)
        if wanted is None:
            raise GitmemError(f"There is no privacy level {level!r}. Give synced, local or off.")
        with core.changing():
            setup.set_privacy(core, meant, wanted)
    current = core.projects.privacy(meant)
    say(f"{meant.name} {_PRIVACY[current]} ({current}).")
    if level and current != "synced" and core.store.config.remote and core.store.repo.head(meant.branch):
        say(f"What was pushed before is still on the remote, on the branch {meant.branch}.")
