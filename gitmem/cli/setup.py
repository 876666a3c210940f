"""init, install, uninstall, pause, resume and privacy."""

from pathlib import Path
from typing import Annotated

import typer

from gitmem.app import setup
from gitmem.app.core import Core
from gitmem.cli import encryption
from gitmem.cli.common import ProjectOption, open_core, project_meant, project_needed
from gitmem.cli.output import can_ask, say, warn
from gitmem.config import AGENTS
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.llm import choice
from gitmem.project.privacy import STRICTNESS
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
    allow_public: encryption.AllowPublicOption = False,
    encrypt: encryption.EncryptOption = None,
    key_file: encryption.KeyFileOption = None,
    key: encryption.KeyOption = None,
    repair: encryption.RepairOption = False,
    here: HereOption = False,
    days: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Learn from the past chats of the last N days.")
    ] = None,
    ai: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT|URL|none",
            help=f"A model to read finished chats: {', '.join(AGENTS)} or an OpenAI-compatible endpoint.",
        ),
    ] = None,
    ai_model: Annotated[str | None, typer.Option(metavar="NAME", help="With --ai, the model's name.")] = None,
) -> None:
    """Create or fetch your memory, and register the editor's hooks.

    Running it again is harmless. Example: gitmem init --remote git@example.com:you/memory.git
    """
    home = Home.from_environment()
    existed = home.repository.exists()
    if ai_model and ai is None:
        raise GitmemError(
            "--ai-model goes with --ai. To change only the name, set ai.model with `gitmem config`."
        )
    chosen = {} if ai is None else choice.settings_for(ai, ai_model)
    wish = encryption.wish_from(encrypt, key, key_file, repair)
    core = setup.open_or_create(home, remote, allow_public, can_ask(), wish)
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
    if ai is None and not existed and can_ask() and not core.store.config.ai_enabled:
        chosen = _ask_for_model()
    with core.store.lock():
        for name, value in chosen.items():
            core.store.configure(name, value)
            choice.try_afresh(home)
    say(*_what_leaves(core), *_what_the_model_gets(core))
    if days is not None or not existed:
        from gitmem.cli.imports import offer

        offer(core, days, project_needed(core, None) if here else None)
    if failures:
        raise GitmemError("\n".join(failures))


def _ask_for_model() -> dict[str, object]:
    question = (
        f"Let a model read finished chats, for better memory? {', '.join(AGENTS)}, URL MODEL or [none]: "
    )
    while True:
        try:
            where, _, model = input(question).strip().partition(" ")
            return choice.settings_for(where, model.strip())
        except EOFError:
            return {}
        except GitmemError as refusal:
            warn(str(refusal))


def _what_the_model_gets(core: Core) -> list[str]:
    settings = core.store.config
    if not settings.ai_enabled:
        return []
    if missing := choice.missing(settings):
        return [missing]
    calls = count(settings.ai_daily_cap, "call")
    lines = [f"Redacted chats will be sent to {choice.name(settings)}, in at most {calls} a day."]
    if settings.ai_agent:
        from gitmem.llm.agent_cli import find

        if not find(settings.ai_agent):
            lines.append(f"{settings.ai_agent} is not on PATH. Until it is, chats are distilled without it.")
    elif not (choice.is_on_this_machine(settings) or choice.key_location(core.home, settings)):
        lines.append("If it needs a key, run `gitmem config set ai.api_key`.")
    return lines


def _what_leaves(core: Core) -> list[str]:
    remote = core.store.config.remote
    where = (
        f"Memories and redacted chat notes, of every project and global, will be pushed to "
        f"{encryption.described(core, remote)}."
        if remote
        else "Nothing will be pushed: memory stays on this machine until you run `gitmem init --remote URL`."
    )
    own = [
        f"Projects that match {', '.join(patterns)} go instead to {encryption.described(core, url)}."
        for url, patterns in core.store.config.remotes.items()
        if patterns
    ]
    return [
        where,
        *own,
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
    """Register the hooks, for every project unless you give --here.

    Example: gitmem install --here
    """
    _one_scope(everywhere, here)
    core = open_core()
    with core.changing():
        say(*setup.install(core, _workspace(core) if here else None))
        core.visit(project_meant(core, None))


def uninstall(everywhere: GlobalOption = False, here: HereOption = False) -> None:
    """Remove the hooks and the generated rules files. Memory is kept.

    Example: gitmem uninstall
    """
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
    """Stop capturing. Turns made while paused stay out for good.

    Example: gitmem pause
    """
    setup.set_paused(open_core(), True)
    say("Paused, in every project. Nothing is captured until `gitmem resume`.")


def resume() -> None:
    """Capture again.

    Example: gitmem resume
    """
    setup.set_paused(open_core(), False)
    say("Capturing. Turns made while paused stay out.")


def privacy(
    level: Annotated[str | None, typer.Argument(metavar="[synced|local|off]")] = None,
    project: ProjectOption = None,
) -> None:
    """Keep a project on this machine (local) or out of gitmem (off).

    For many projects at once: gitmem config set local_only '~/work,github.com/acme/*'

    Example: gitmem privacy local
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
    if level and current != "synced" and core.store.config.remotes and core.store.repo.head(meant.branch):
        say(f"What was pushed before is still on the remote, on the branch {meant.branch}.")
