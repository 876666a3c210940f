"""projects."""

from typing import Annotated

import typer

from gitmem.app import setup
from gitmem.app.core import Core
from gitmem.cli import encryption
from gitmem.cli.common import JsonOption, ProjectOption, YesOption, open_core, project_needed
from gitmem.cli.output import can_ask, page, paint, print_json, say
from gitmem.cli.parameters import refuse_together
from gitmem.errors import GitmemError
from gitmem.project import rename
from gitmem.project.projects import Project
from gitmem.project.remote_url import without_credentials
from gitmem.sync.encrypted.enrol import Wish
from gitmem.sync.routing import Routing
from gitmem.sync.sync import routing_for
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
    core, wish = open_core(), encryption.wish_from(encrypt, key, key_file, repair)
    if wish.is_stated and (action != "remote" or value == "main"):
        raise GitmemError("Encryption goes with `gitmem projects remote URL`, or `gitmem init --remote URL`.")
    if (pattern is not None or allow_public) and action != "remote":
        raise GitmemError("--for and --allow-public go with `gitmem projects remote URL`.")
    refuse_together({"--for": pattern, "--project": project})
    if action == "rename" and value is not None:
        with core.changing():
            renamed = rename.rename(
                core.projects, core.visit_for_writing(project_needed(core, project)), value
            )
        told = f"It is now called {renamed.name}."
    elif action == "link" and value:
        told = _link(core, project_needed(core, project), core.projects.named(value), yes)
    elif action == "remote" and value:
        told = _set_remote(
            core, None if pattern else project_needed(core, project), pattern, value, allow_public, wish
        )
    elif action != "list" or value is not None:
        raise GitmemError(
            "Use `gitmem projects`, or add `rename NAME`, `link PATH|NAME` or `remote URL|main`."
        )
    elif not as_json:
        return _list(core)
    return print_json(_rows(core)) if as_json else say(told)


def _link(core: Core, project: Project, other: Project, yes: bool) -> str:
    if can_ask() and not yes:
        typer.confirm(f"Join the memory of {project.name} to that of {other.name}, for good?", abort=True)
    with core.changing():
        routing = routing_for(core.projects)
        if routing.remote_of(project) is not routing.remote_of(other):
            raise GitmemError(
                f"{project.name} and {other.name} are not pushed to the same place. "
                "Make them agree with `gitmem privacy` or `gitmem projects remote`."
            )
        linked = rename.link(core.projects, core.visit_for_writing(project), core.visit_for_writing(other))
    return f"{project.name} and {other.name} are now one project, {linked.name}."


def _set_remote(
    core: Core, project: Project | None, pattern: str | None, url: str, allow_public: bool, wish: Wish
) -> str:
    setup.set_project_remote(
        core, project or str(pattern), None if url == "main" else url, allow_public, can_ask(), wish
    )
    core.sync(can_ask())
    whose = project.name if project else f"every project that matches {pattern}"
    if url == "main":
        main = core.store.config.remote
        where = f": {encryption.described(core, main)}" if main else ", if there is one"
        return f"The memory of {whose} goes to the main remote{where}."
    how = ", encrypted" if encryption.is_encrypted(core, setup.absolute(url)) else ""
    return (
        f"The memory of {whose} goes to {without_credentials(url)} alone{how}, and global memory never does.\n"
        "Run the same command on your other machines. What was pushed elsewhere before is still there."
    )


def _rows(core: Core) -> list[dict[str, object]]:
    routing, catalog = routing_for(core.projects), core.store.catalog
    return [
        {
            "name": project.name,
            "branch": project.branch,
            "aliases": project.aliases,
            "memories": catalog.count_holding(project.branch),
            "chats": catalog.count_chats(project.branch),
            "privacy": core.projects.privacy(project),
            "remote": _remote(routing, project),
        }
        for project in core.projects.all()
    ]


def _remote(routing: Routing, project: Project) -> str | None:
    remote = routing.remote_of(project)
    return without_credentials(remote.url) if remote else None


def _list(core: Core) -> None:
    routing, catalog, lines = routing_for(core.projects), core.store.catalog, []
    for project in sorted(core.projects.all(), key=lambda project: project.name.lower()):
        memories = count(catalog.count_holding(project.branch), "memory", "memories")
        held = f"{memories}, {count(catalog.count_chats(project.branch), 'chat')}"
        code = [alias.removeprefix("remote:") for alias in project.aliases if alias.startswith("remote:")]
        route = routing.remote_of(project)
        remote = route and encryption.described(core, route.url)
        lines.append(
            f"{paint(project.name, 'bold')}  {held}; {f'pushed to {remote}' if remote else 'not pushed'}"
        )
        lines.append(paint(f"    {'  '.join([project.branch, *code])}", "dim"))
    page(lines or ["No projects yet. One appears when a chat in it ends a turn."])
