"""purge and verify."""

import re
import sys
from typing import Annotated

import typer

from gitmem.audit import lookup
from gitmem.cli.common import JsonOption, YesOption, open_core, project_meant, project_needed
from gitmem.cli.output import can_ask, paint, print_json, say, warn
from gitmem.core import Core
from gitmem.errors import GitmemError
from gitmem.purge import purge as purging
from gitmem.purge import verifying
from gitmem.purge.finding import Found
from gitmem.purge.purge import Request
from gitmem.redact import redact
from gitmem.text import count, one_line, shorten

MOST_SHOWN = 30
_AFTERWARDS = (
    "A key or password that was stored must still be rotated.",
    "A git host may keep unreachable objects, and clones made by hand keep theirs: ask the host to remove them.",
    "Your editor's own transcripts are not touched.",
)


def purge(
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help="A memory.")] = None,
    text: Annotated[
        str | None,
        typer.Option("--text", metavar="TEXT", help="Wherever it is, in any project; - reads it from input."),
    ] = None,
    chat: Annotated[str | None, typer.Option(metavar="ID", help="A chat, and what it taught.")] = None,
    findings: Annotated[
        list[str] | None, typer.Option("--finding", metavar="ID|all", help="A secret that `verify` found.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option("--project", "-p", metavar="PATH|NAME", help="Given alone: that whole project."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Erase from all history, on every machine and the remote. It cannot be undone.

    Example: gitmem purge --text hunter2-staging
    """
    core = open_core()
    core.drain()
    try:
        core.sync(can_ask(), push=False)  # pushing now could publish the very text
    except GitmemError as error:
        warn(f"Going by what this machine has. {error}")
    request = _request(core, name, text, chat, findings or [], project)
    found = purging.plan(core, request)
    lines = _preview(found, request)
    (warn if as_json else say)("\n".join(lines))
    if found.erasure and not (yes or dry_run):
        if not can_ask():
            raise GitmemError("Nothing was erased. To go ahead, run it again with --yes.")
        typer.confirm("Erase this for good?", abort=True, err=as_json)
    erases = bool(found.erasure) and not dry_run
    if erases:
        found = purging.purge(core, request)
        _tell_remote(core, as_json)
    if as_json:
        ids = {"memories": sorted(found.memories), "turns": sorted(found.turns)}
        print_json({"erased": erases, **ids, "chats": len(found.chats)})


def _request(
    core: Core, name: str | None, text: str | None, chat: str | None, findings: list[str], project: str | None
) -> Request:
    given = [name, text, chat, findings or None]
    if len(given) - given.count(None) > 1 or (given.count(None) == len(given) and not project):
        raise GitmemError("Give one of ID, --text TEXT, --chat ID, --finding ID and --project NAME.")
    catalog = core.store.catalog
    if text is not None:
        return Request(texts=(sys.stdin.read() if text == "-" else text,))
    if name is not None:
        return Request(memories=(lookup.memory(catalog, project_meant(core, project), name).id,))
    if chat is not None:
        return Request(chats=(lookup.chat(catalog, project_needed(core, project), chat).chat,))
    if findings:
        secrets = {secret.name: secret.value for secret in verifying.secrets(core.store)}
        wanted = list(secrets) if findings == ["all"] else findings
        if unknown := set(wanted) - secrets.keys():
            raise GitmemError(
                f"There is no finding {min(unknown)!r} any more. `gitmem verify` lists what is left."
            )
        return Request(texts=tuple(secrets[each] for each in wanted))
    return Request(project=project_needed(core, project))


def _preview(found: Found, request: Request) -> list[str]:
    def masked(text: str) -> str:
        for hidden in request.texts:
            text = re.sub(re.escape(one_line(hidden)), "[purged]", one_line(text), flags=re.IGNORECASE)
        return shorten(redact(one_line(text)), 100)

    erasure = found.erasure
    items = [f"{memory.kind} {memory.id[:8]}: {masked(memory.text)}" for memory in found.memories.values()]
    items += [f"chat {masked(chat)}, whole, with any later turns" for chat in sorted(found.chats)]
    chats = [chat for chat in found.turns.values() if chat not in found.chats]
    items += [f"{count(chats.count(chat), 'turn')} of chat {masked(chat)}" for chat in sorted(set(chats))]
    others = {"chat summary": erasure.headings, "other file": erasure.files}
    items += [f"{len(names)} × {noun}" for noun, names in others.items() if names]
    items += (
        ["the commit messages that mention them"]
        if items
        else [count(len(erasure.messages), "commit message")]
    )
    lines = [f"  {item}" for item in items[:MOST_SHOWN]]
    lines += [f"  and {len(items) - MOST_SHOWN:,} more"] if items[MOST_SHOWN:] else []
    whole = f" the project {request.project.name} and its branch, with" if request.project else ""
    lines = (
        [f"This erases{whole}, from all history:", *lines]
        if erasure
        else ["Nothing in memory or its history matches."]
    )
    named = (
        "The text is also in a project's name or address, which only `gitmem purge --project NAME` erases."
    )
    return [*lines, named] if found.projects else lines


def _tell_remote(core: Core, as_json: bool) -> None:
    tell = warn if as_json else say
    tell("Erased on this machine.")
    try:
        if core.sync(can_ask()):
            tell("Erased on the remote. Other machines erase it when they next sync.")
    except GitmemError as error:
        raise GitmemError(f"The remote still has it, until a sync succeeds. {error}") from None
    finally:
        tell("\n".join(_AFTERWARDS))


def verify(as_json: JsonOption = False) -> None:
    """Check the repository and its files, and scan all history for secrets. Exits 1 on a finding.

    Example: gitmem verify --json
    """
    store = open_core().store
    problems = verifying.damage(store)
    secrets = [] if problems else verifying.secrets(store)
    problems = problems or list(verifying.bad_files(store))
    rows = [
        {
            "id": secret.name,
            "where": f"{secret.where}, on {secret.branch}",
            "commit": secret.commit,
            "purge": f"gitmem purge --finding {secret.name}",
        }
        for secret in secrets
    ]
    if as_json:
        print_json({"ok": not (problems or rows), "problems": problems, "secrets": rows})
    elif problems or rows:
        say(*(f"{paint('Problem', 'red')} {problem}" for problem in problems))
        for row in rows:
            say(
                f"{paint('Secret ', 'red')} in {row['where']}, since {row['commit'][:8]}",
                f"        {row['purge']}",
            )
        say(*(["Rotate each secret. `gitmem purge --finding all` erases them all."] if rows else []))
    else:
        say("The repository is sound, every file can be read, and no secret was found in its history.")
    if problems or rows:
        raise typer.Exit(1)
