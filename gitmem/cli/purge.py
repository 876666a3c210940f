"""purge and verify."""

import re
import sys
from contextlib import ExitStack
from typing import Annotated

import typer

from gitmem.app import purge as purging
from gitmem.app.core import Core
from gitmem.app.purge import Request
from gitmem.cli.common import JsonOption, YesOption, open_core, project_meant, project_needed
from gitmem.cli.output import can_ask, paint, print_json, say, warn
from gitmem.errors import GitmemError
from gitmem.memory import lookup
from gitmem.redact import redact
from gitmem.store.purges import refusal
from gitmem.sync.purge import verification
from gitmem.sync.purge.locate import Found
from gitmem.sync.purge.side_refs import SideRefs
from gitmem.text import count, one_line, printable, shorten

MOST_SHOWN = 30
_AFTERWARDS = (
    "A key or password that was stored must still be rotated.",
    "A git host may keep unreachable objects, and clones made by hand keep theirs: ask the host to remove them.",
    "Your editor's own transcripts are not touched.",
)


def purge(
    names: Annotated[list[str] | None, typer.Argument(metavar="[ID...]", help="Memories.")] = None,
    texts: Annotated[
        list[str] | None,
        typer.Option("--text", metavar="TEXT", help="Wherever it is, in any project; - reads it from input."),
    ] = None,
    chats: Annotated[
        list[str] | None, typer.Option("--chat", metavar="ID", help="A chat, and what it taught.")
    ] = None,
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
    remotes = [SideRefs(core.store, url, can_ask()) for url in core.store.config.remotes]
    with ExitStack() as fetched:
        others = {}
        try:
            core.sync(can_ask(), push=False)  # pushing now could publish the very text
            others = {remote: fetched.enter_context(remote.fetched()) for remote in remotes}
        except GitmemError as error:
            warn(f"Going by what this machine has. {error}")
        request = _request(core, names or [], texts or [], chats or [], findings or [], project)
        found = purging.plan(core, request)
        labelled = [
            name for each, refs in others.items() for name in each.labelled(refs, request.plain_texts)
        ]
        lines = _preview(found, request) if found.erasure or not labelled else []
        lines += [
            printable(f"The text is in the name or message of {name} on the remote.") for name in labelled
        ]
        (warn if as_json else say)("\n".join(lines))
        erases = bool(found.erasure or labelled) and not dry_run
        if erases and not yes:
            if not can_ask():
                raise GitmemError("Nothing was erased. To go ahead, run it again with --yes.")
            typer.confirm("Erase this for good?", abort=True, err=as_json)
        if erases:
            found = purging.purge(core, request)
    if erases:
        _tell_remote(core, remotes, request, as_json)
    if as_json:
        ids = {"memories": sorted(found.memories), "turns": sorted(found.turns)}
        print_json({"erased": erases, **ids, "chats": len(found.chats)})


def _request(
    core: Core, names: list[str], texts: list[str], chats: list[str], findings: list[str], project: str | None
) -> Request:
    if not (names or texts or chats or findings):
        if not project:
            raise GitmemError("Give an ID, --text TEXT, --chat ID, --finding ID or --project NAME.")
        return Request(project=project_needed(core, project))
    catalog = core.store.catalog
    return Request(
        texts=(*(sys.stdin.read() if text == "-" else text for text in texts), *_secrets(core, findings)),
        memories=tuple(lookup.memory(catalog, project_meant(core, project), name).id for name in names),
        chats=tuple(lookup.chat(catalog, project_needed(core, project), chat).chat for chat in chats),
    )


def _secrets(core: Core, findings: list[str]) -> list[str]:
    secrets = {secret.name: secret.value for secret in verification.secrets(core.store)} if findings else {}
    wanted = list(secrets) if "all" in findings else findings
    if unknown := set(wanted) - secrets.keys():
        raise GitmemError(
            f"There is no finding {min(unknown)!r} any more. `gitmem verify` lists what is left."
        )
    return [secrets[each] for each in wanted]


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
    others = {
        f"the code branch and paths noted in {count(len(erasure.details), 'place')}": erasure.details,
        count(len(erasure.headings), "chat summary", "chat summaries"): erasure.headings,
        count(len(erasure.files), "other file"): erasure.files,
    }
    items += [told for told, names in others.items() if names]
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
    named = "The text is in a project's name or address, which only `gitmem purge --project NAME` erases."
    return [*(lines if erasure else []), named] if found.projects else lines


def _tell_remote(core: Core, remotes: list[SideRefs], request: Request, as_json: bool) -> None:
    tell, failures = warn if as_json else say, []
    tell("Erased on this machine.")
    try:
        core.sync(can_ask())
    except GitmemError as error:
        failures.append(f"The remote still has it, until a sync succeeds. {error}")
    for remote in remotes:  # again, since only now is the text itself at hand, for names and tags' messages
        try:
            failures += [refusal(remote.shown, left)] if (left := remote.erase(request.plain_texts)) else []
        except GitmemError as error:
            failures = failures or [f"The remote may still have it, until a sync succeeds. {error}"]
    if core.finish_purge():
        core.refresh()
    if remotes and not failures:
        tell("Erased on the remote. Other machines erase it when they next sync.")
    tell("\n".join(_AFTERWARDS))
    if failures:
        raise GitmemError("\n".join(failures))


def verify(as_json: JsonOption = False) -> None:
    """Check the repository and its files, and scan all history for secrets. Exits 1 on a finding.

    Example: gitmem verify --json
    """
    store = open_core().store
    problems = verification.damage(store)
    secrets = [] if problems else verification.secrets(store)
    problems = problems or list(verification.bad_files(store))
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
