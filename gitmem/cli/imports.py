"""The command `import`, and the part of `init` that offers to import past chats."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from gitmem.app import imports
from gitmem.app.core import App
from gitmem.capture.chat import chat_id
from gitmem.cli.common import JsonOption, ProjectOption, open_app
from gitmem.cli.output import can_ask, print_json, say, warn, with_progress
from gitmem.dates import local
from gitmem.errors import GitmemError
from gitmem.project.projects import Project
from gitmem.text import count, one_line, printable
from gitmem.transfer.chats.plan import Plan
from gitmem.transfer.tally import Tally

SUGGESTED_DAYS = 90
_TIDY = 'To have them written up as memories, say "tidy my memory" to your agent, or run `gitmem tidy`.'
_MOST_PIPED = 2 << 20  # bytes; more than a hand-off may have
_WHAT_IS_READ = (
    "Give an editor's transcripts, Cursor's state.vscdb, exported chats, another tool's memory or a hand-off."
)


def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="Files or folders, or - for a hand-off on standard input. Without any, this machine's chats.",
        ),
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Only chats active in the last N days.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=0, metavar="N", help="Only the latest N chats.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be imported.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn from past chats, another tool's memory or a colleague's hand-off. Importing again changes nothing.

    Example: gitmem import --days 90
    """
    app = open_app()
    named = app.find_project(project) if project else None
    ask = _choose if can_ask() and not as_json else None
    with _as_files(paths or []) as files:
        job, plan = imports.plan(
            app, files, named, with_progress, ask=ask, days=days, limit=limit, dry_run=dry_run
        )
        result = imports.run(app, job, plan, dry_run)
    outcome, taken, refusals = result.chats, result.others, result.refusals
    _warn_of_rest(plan, outcome)
    has_chats = outcome.read or plan.unchanged or plan.left
    if refusals and not (has_chats or taken):
        raise GitmemError("\n".join(refusals))
    if paths and not (has_chats or taken):
        kept_out = (
            "It is from a project that is kept out of gitmem. `gitmem privacy synced` there lets it in."
        )
        advice = "" if plan.unplaced else kept_out if plan.kept_out else _WHAT_IS_READ
        raise GitmemError(f"Nothing could be imported. {advice}".strip())
    if as_json:
        alone = taken[0].figures if len(taken) == 1 and not has_chats else {}
        print_json(_figures(plan, outcome, dry_run) | alone | {"others": [one.figures for one in taken]})
    else:
        say(*_summary(plan, None if dry_run else outcome) if has_chats or not taken else [])
        say(*(printable(line) for one in taken for line in one.lines))
    if refusals:
        raise GitmemError("\n".join(refusals))


@contextmanager
def _as_files(paths: list[Path]) -> Iterator[list[Path]]:
    """Put standard input in the place of `-`. Each format reads a path, and some read it twice."""
    if Path("-") not in paths:
        yield paths
        return
    with TemporaryDirectory() as folder:
        piped = Path(folder, "standard input")
        piped.write_bytes(sys.stdin.buffer.read(_MOST_PIPED))
        yield [piped if path == Path("-") else path for path in paths]


def offer(app: App, days: int | None, only: Project | None) -> None:
    """Show this machine's past chats, and import them if the user says how far back to go."""
    job, plan = imports.past_chats(app, only, with_progress)
    if plan.chats:
        say(f"Found {count(len(plan.chats), 'past chat')}:", *_table(plan))
        days = _ask_for_days() if days is None and can_ask() else days
    if plan.chats and days:
        plan.narrow(days)
        outcome = imports.run(app, job, plan).chats
        _warn_of_rest(plan, outcome)
        say(*_summary(plan, outcome))
    elif plan.chats:
        say(
            f"None was imported. `gitmem import --days {SUGGESTED_DAYS}` does that, and `gitmem import` takes all.",
            "`gitmem tidy` then has them written up as memories.",
        )
    if (plan.unplaced or plan.skipped) and not (plan.chats and days):
        say("Some past chats cannot be read or placed in a project. `gitmem import --dry-run` names them.")


def _ask_for_days() -> int:
    while True:
        try:
            answer = input(
                f"How many days back shall gitmem learn from them? all, none or [{SUGGESTED_DAYS}]: "
            )
        except EOFError:
            return 0
        answer = answer.strip().lower()
        known = {"": SUGGESTED_DAYS, "all": sys.maxsize, "none": 0, "no": 0, "n": 0}
        if answer in known:
            return known[answer]
        if answer.isdecimal() and len(answer) < 10:
            return int(answer)
        warn("Give a number of days, all or none.")


def _choose(question: str, choices: list[str]) -> str | None:
    """Ask the user to pick one of the choices by its number. Returns None if they pick none."""
    say(
        printable(question),
        *(f"  {at}. {one_line(printable(choice))}" for at, choice in enumerate(choices, 1)),
    )
    numbered = {str(at): choice for at, choice in enumerate(choices, 1)}
    while True:
        try:
            answer = input("Its number: ").strip()
        except EOFError:
            return None
        if not answer or answer in numbered or answer in choices:
            return numbered.get(answer, answer) or None


def _table(plan: Plan) -> list[str]:
    lines = []
    for project, chats in plan.by_project():
        first, last = local(chats[0].started)[:10], local(max(chat.updated for chat in chats))[:10]
        where = project.checkout.top if project.checkout else project.branch
        line = f"{project.name}: {count(len(chats), 'chat')}, {first} to {last} ({where})"
        lines.append(f"  {one_line(printable(line))}")
    return lines


def _summary(plan: Plan, outcome: Tally | None) -> list[str]:
    """Tell what was imported or, with no outcome, what would be."""
    if not plan.chats:
        is_empty = not (plan.unchanged or plan.left or plan.kept_out or plan.unplaced)
        lines = [
            "No past chats were found on this machine." if is_empty else "There is nothing new to import."
        ]
    elif outcome is None:
        lines = [f"Would read {count(len(plan.chats), 'chat')}:", *_table(plan)]
    else:
        learned = count(sum(len(result.learned) for result in outcome.distilled), "memory", "memories")
        result_text = f" and learned {learned}" if outcome.distilled else ", with nothing new in them"
        lines = [f"Read {count(outcome.read, 'chat')}{result_text}:", *_table(plan)]
    rest = {
        "Imported before, and unchanged": plan.unchanged,
        "Older, and left for `gitmem import`": plan.left,
        "Kept out": plan.kept_out,
    }
    lines += [f"{label}: {count(number, 'chat')}." for label, number in rest.items() if number]
    return [*lines, _TIDY] if outcome and outcome.distilled else lines


def _warn_of_rest(plan: Plan, outcome: Tally) -> None:
    for skipped in outcome.skipped:
        warn(f"Skipped {skipped}.")
    for reason, chats in plan.unplaced.items():
        shown = ", ".join(chat_id(chat.id) for chat in chats[:3]) + (", …" if chats[3:] else "")
        warn(f"Left out {count(len(chats), 'chat')} ({shown}): {reason}. See {chats[0].accounts[-1][0]}")
    if plan.unplaced:
        warn("`gitmem import PATH --project P` puts all the chats in PATH into P.")


def _figures(plan: Plan, outcome: Tally, dry_run: bool) -> dict[str, object]:
    return {
        "dry_run": dry_run,
        "read": outcome.read,
        "chats": len({result.chat for result in outcome.distilled if result.commit}),
        "learned": sum(len(result.learned) for result in outcome.distilled),
        "projects": [
            {"project": project.name, "branch": project.branch, "chats": len(chats)}
            for project, chats in plan.by_project()
        ],
        "unchanged": plan.unchanged,
        "older": plan.left,
        "kept_out": plan.kept_out,
        "unplaced": [
            {
                "chat": chat_id(chat.id),
                "file": printable(str(chat.accounts[-1][0])),
                "reason": printable(reason),
            }
            for reason, chats in plan.unplaced.items()
            for chat in chats
        ],
        "skipped": list(map(printable, outcome.skipped)),
    }
