"""The commands `purge` and `verify`."""

import re
import sys
from typing import Annotated

import typer

from gitmem.app import erase
from gitmem.app.purge import PurgeRequest
from gitmem.cli.common import JsonOption, YesOption, open_app
from gitmem.cli.output import can_ask, paint, print_json, say, warn
from gitmem.errors import GitmemError
from gitmem.redact import redact
from gitmem.sync.purge.locate import Found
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
    app = open_app()
    tell = warn if as_json else say

    def confirm(preview: erase.PurgePreview) -> bool:
        found, refs = preview.found, preview.remote_refs
        lines = _preview(found, preview.request) if found.erasure or not refs else []
        lines += [printable(f"The text is in the name or message of {name} on the remote.") for name in refs]
        tell("\n".join(lines))
        if dry_run or not (found.erasure or refs):
            return False
        if not yes and not can_ask():
            raise GitmemError("Nothing was erased. To go ahead, run it again with --yes.")
        return yes or typer.confirm("Erase this for good?", abort=True, err=as_json)

    given = [sys.stdin.read() if text == "-" else text for text in texts or []]
    selection = erase.Selection(names or [], given, chats or [], findings or [], project)
    done = erase.erase_here(app, selection, can_ask(), confirm, warn)
    if done.is_erased:
        tell("Erased on this machine.")
        failures = erase.erase_on_remotes(app, done.request, can_ask())
        if app.config.remotes and not failures:
            tell("Erased on the remote. Other machines erase it when they next sync.")
        tell("\n".join(_AFTERWARDS))
        if failures:
            raise GitmemError("\n".join(failures))
    if as_json:
        ids = {"memories": sorted(done.found.memories), "turns": sorted(done.found.turns)}
        print_json({"erased": done.is_erased, **ids, "chats": len(done.found.chats)})


def _preview(found: Found, request: PurgeRequest) -> list[str]:
    """List what would go, with the texts to be purged masked."""

    def masked(text: str) -> str:
        for hidden in request.texts:
            text = re.sub(re.escape(one_line(hidden)), "[purged]", one_line(text), flags=re.IGNORECASE)
        return shorten(redact(one_line(text)), 100)

    erasure = found.erasure
    items = [f"{memory.kind} {memory.id[:8]}: {masked(memory.text)}" for memory in found.memories.values()]
    items += [f"chat {masked(chat)}, whole, with any later turns" for chat in sorted(found.chats)]
    chats = [chat for chat in found.turns.values() if chat and chat not in found.chats]
    items += [f"{count(chats.count(chat), 'turn')} of chat {masked(chat)}" for chat in sorted(set(chats))]
    others = {
        f"the code branch and paths noted in {count(len(erasure.details), 'place')}": erasure.details,
        count(len(erasure.headings), "chat summary", "chat summaries"): erasure.headings,
        count(len(erasure.files), "other file"): erasure.files,
    }
    items += [line for line, names in others.items() if names]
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


def verify(as_json: JsonOption = False) -> None:
    """Check the repository and its files, and scan all history for secrets. Exits 1 on a finding.

    Example: gitmem verify --json
    """
    problems, secrets = erase.verify(open_app())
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
