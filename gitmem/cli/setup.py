"""The commands that set gitmem up and choose what it sees: init, install, uninstall, pause, resume and privacy."""

from pathlib import Path
from typing import Annotated

import typer

from gitmem.app import projects, remotes, settings, setup
from gitmem.app.core import App
from gitmem.cli import encryption
from gitmem.cli.common import ProjectOption, open_app, project_needed
from gitmem.cli.output import can_ask, say, warn
from gitmem.config import AGENTS
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.llm.choice import settings_for
from gitmem.project.privacy import STRICTNESS
from gitmem.search import embedding_files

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
    chosen = {} if ai is None else settings_for(ai, ai_model)
    wish = encryption.wish_from(encrypt, key, key_file, repair)
    app = setup.open_or_create(home, remote, allow_public, can_ask(), wish)
    say(f"{'Found' if existed else 'Created'} the memory repository at {home.repository}.")
    failures = setup.start(app, _workspace(app) if here else None, can_ask(), say)
    if ai is None and not existed and can_ask() and not app.config.ai_enabled:
        chosen = _ask_for_model()
    settings.choose_model(app, chosen)
    say(*_what_leaves(app), *settings.what_the_model_gets(app))
    if days is not None or not existed:
        from gitmem.cli.imports import offer

        offer(app, days, project_needed(app, None) if here else None)
    if not embedding_files.has_model():
        from gitmem.cli.embeddings import offer_download

        offer_download(may_ask=not existed and can_ask())
    if failures:
        raise GitmemError("\n".join(failures))


def _ask_for_model() -> dict[str, object]:
    question = (
        f"Let a model read finished chats, for better memory? {', '.join(AGENTS)}, URL MODEL or [none]: "
    )
    while True:
        try:
            where, _, model = input(question).strip().partition(" ")
            return settings_for(where, model.strip())
        except EOFError:
            return {}
        except GitmemError as refusal:
            warn(str(refusal))


def _what_leaves(app: App) -> list[str]:
    """Tell the user what will be pushed, and where."""
    remote = app.config.remote
    where = (
        f"Memories and redacted chat notes, of every project and global, will be pushed to "
        f"{remotes.described(app, remote)}."
        if remote
        else "Nothing will be pushed: memory stays on this machine until you run `gitmem init --remote URL`."
    )
    own = [
        f"Projects that match {', '.join(patterns)} go instead to {remotes.described(app, url)}."
        for url, patterns in app.config.remotes.items()
        if patterns
    ]
    return [
        where,
        *own,
        "In a project, `gitmem privacy local` keeps it on this machine and `gitmem privacy off` keeps it out.",
    ]


def _workspace(app: App) -> Path:
    checkout = project_needed(app, None).checkout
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
    app = open_app()
    say(*setup.install(app, _workspace(app) if here else None, app.find_project(None)))


def uninstall(everywhere: GlobalOption = False, here: HereOption = False) -> None:
    """Remove the hooks and the generated rules files. Memory is kept.

    Example: gitmem uninstall
    """
    _one_scope(everywhere, here)
    home = Home.from_environment()
    if not home.repository.exists():
        say(*setup.uninstall_hooks([None, Path.cwd()]) or ["Nothing was installed."])
        return
    app = open_app()
    project = app.find_project(None)
    workspace = _workspace(app) if here or (project and not everywhere) else None
    say(*setup.uninstall(app, not (everywhere or here), workspace) or ["Nothing was installed."])
    say(f"Your memory is still in {home.path}.")


def pause() -> None:
    """Stop capturing. Turns made while paused stay out for good.

    Example: gitmem pause
    """
    setup.set_paused(open_app(), True)
    say("Paused, in every project. Nothing is captured until `gitmem resume`.")


def resume() -> None:
    """Capture again.

    Example: gitmem resume
    """
    setup.set_paused(open_app(), False)
    say("Capturing. Turns made while paused stay out.")


def privacy(
    level: Annotated[str | None, typer.Argument(metavar="[synced|local|off]")] = None,
    project: ProjectOption = None,
) -> None:
    """Keep a project on this machine (local) or out of gitmem (off).

    For many projects at once: gitmem config set local_only '~/work,github.com/acme/*'

    Example: gitmem privacy local
    """
    app = open_app()
    meant = project_needed(app, project)
    if level is not None:
        wanted = next((known for known in STRICTNESS if known == level.lower()), None)
        if wanted is None:
            raise GitmemError(f"There is no privacy level {level!r}. Give synced, local or off.")
        projects.set_privacy(app, meant, wanted)
    current = app.privacy(meant)
    say(f"{meant.name} {_PRIVACY[current]} ({current}).")
    if level and current != "synced" and app.config.remotes and projects.has_memory(app, meant):
        say(f"What was pushed before is still on the remote, on the branch {meant.branch}.")
