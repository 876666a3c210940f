"""The command `projects`, which lists, renames and links projects, and sets their remotes."""

from typing import Annotated

import typer

from gitmem.app import projects as operations
from gitmem.app import remotes
from gitmem.app.core import App
from gitmem.cli import encryption
from gitmem.cli.common import JsonOption, ProjectOption, YesOption, open_app, project_needed, refuse_together
from gitmem.cli.output import can_ask, page, paint, print_json, say
from gitmem.errors import GitmemError
from gitmem.project.projects import Project
from gitmem.project.remote_url import without_credentials
from gitmem.sync.encrypted.enrol import Wish
from gitmem.text import count


def projects(
    action: Annotated[str, typer.Argument(metavar="[list|rename|link|remote]")] = "list",
    value: Annotated[str | None, typer.Argument(metavar="[NAME|PATH|URL]")] = None,
    pattern: Annotated[
        str | None, typer.Option("--for", metavar="PATTERN", help="With remote: every project that matches.")
    ] = None,
    allow_public: encryption.AllowPublicOption = False,
    encrypt: encryption.EncryptOption = None,
    key_file: encryption.KeyFileOption = None,
    key: encryption.KeyOption = None,
    repair: encryption.RepairOption = False,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List projects; rename this one, link it to another, or give it a remote of its own.

    \b
    Examples:
      gitmem projects rename storefront
      gitmem projects link ~/code/old-shop
      gitmem projects remote git@work.example.com:me/memory.git --for 'work.example.com/*'
      gitmem projects remote main
    """
    app, wish = open_app(), encryption.wish_from(encrypt, key, key_file, repair)
    if wish.is_stated and (action != "remote" or value == "main"):
        raise GitmemError("Encryption goes with `gitmem projects remote URL`, or `gitmem init --remote URL`.")
    if (pattern is not None or allow_public) and action != "remote":
        raise GitmemError("--for and --allow-public go with `gitmem projects remote URL`.")
    refuse_together({"--for": pattern, "--project": project})
    if action == "rename" and value is not None:
        renamed = operations.rename(app, project_needed(app, project), value)
        answer = f"It is now called {renamed.name}."
    elif action == "link" and value:
        answer = _link(app, project_needed(app, project), project_needed(app, value), yes)
    elif action == "remote" and value:
        answer = _set_remote(
            app, None if pattern else project_needed(app, project), pattern, value, allow_public, wish
        )
    elif action != "list" or value is not None:
        raise GitmemError(
            "Use `gitmem projects`, or add `rename NAME`, `link PATH|NAME` or `remote URL|main`."
        )
    elif not as_json:
        return _list(app)
    return print_json(_rows(app)) if as_json else say(answer)


def _link(app: App, project: Project, other: Project, yes: bool) -> str:
    if can_ask() and not yes:
        typer.confirm(f"Join the memory of {project.name} to that of {other.name}, for good?", abort=True)
    linked = operations.link(app, project, other)
    return f"{project.name} and {other.name} are now one project, {linked.name}."


def _set_remote(
    app: App, project: Project | None, pattern: str | None, url: str, allow_public: bool, wish: Wish
) -> str:
    remotes.move_projects(
        app, project or str(pattern), None if url == "main" else url, allow_public, can_ask(), wish
    )
    whose = project.name if project else f"every project that matches {pattern}"
    if url == "main":
        main = app.config.remote
        where = f": {remotes.described(app, main)}" if main else ", if there is one"
        return f"The memory of {whose} goes to the main remote{where}."
    how = ", encrypted" if remotes.is_encrypted(app, remotes.absolute(url)) else ""
    return (
        f"The memory of {whose} goes to {without_credentials(url)} alone{how}, and global memory never does.\n"
        "Run the same command on your other machines. What was pushed elsewhere before is still there."
    )


def _rows(app: App) -> list[dict[str, object]]:
    return [
        {
            "name": each.project.name,
            "branch": each.project.branch,
            "aliases": each.project.aliases,
            "memories": each.memories,
            "chats": each.chats,
            "privacy": each.privacy,
            "remote": each.remote and without_credentials(each.remote),
        }
        for each in operations.overviews(app)
    ]


def _list(app: App) -> None:
    lines = []
    for each in sorted(operations.overviews(app), key=lambda each: each.project.name.lower()):
        project = each.project
        held = f"{count(each.memories, 'memory', 'memories')}, {count(each.chats, 'chat')}"
        pushed = f"pushed to {remotes.described(app, each.remote)}" if each.remote else "not pushed"
        code = [alias.removeprefix("remote:") for alias in project.aliases if alias.startswith("remote:")]
        lines.append(f"{paint(project.name, 'bold')}  {held}; {pushed}")
        lines.append(paint(f"    {'  '.join([project.branch, *code])}", "dim"))
    page(lines or ["No projects yet. One appears when a chat in it ends a turn."])
