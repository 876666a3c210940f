"""The command `tidy`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from gitmem import config
from gitmem.app import tidy as operations
from gitmem.cli.common import JsonOption, ProjectOption, YesOption, open_app, project_needed
from gitmem.cli.output import can_ask, print_json, say, warn
from gitmem.errors import GitmemError
from gitmem.text import count, printable
from gitmem.tidy.apply import Tidied


def tidy(
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help=f"Ask {', '.join(config.AGENTS)}, instead of the configured model."
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model's name.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Make at most N calls.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how much would be sent.")] = False,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a model write up past chats, and merge or retire what is unsure. It goes on where it last stopped.

    Saying "tidy my memory" to the agent in your editor does the same.

    Example: gitmem tidy --agent claude
    """
    app = open_app()
    meant = project_needed(app, project)
    settings = operations.model_settings(app, _checked("ai.agent", agent), _checked("ai.model", model))
    due = operations.estimate(app, meant, settings)
    tell = warn if as_json else say
    tell(_described(due, meant.name, limit))
    done: list[Tidied] = []
    try:
        if due.calls and not dry_run and (yes or _agrees()):
            for tidied in operations.with_model(app, meant, settings, limit or sys.maxsize, warn):
                done.append(tidied)
                tell(f"Batch {len(done)}, commit {tidied.commit[:8]}: {tidied.totals}.")
                for line in [*(f"+ {text}" for text in tidied.saved), *tidied.remarks]:
                    tell(f"  {printable(line)}")
    finally:
        if done:
            tell("`gitmem revert COMMIT` undoes a batch.")
        if as_json and (done or sys.exception() is None):
            print_json(asdict(due) | {"dry_run": dry_run, "batches": [asdict(each) for each in done]})


def _checked(setting: str, value: str | None) -> str | None:
    return str(config.checked(setting, value)[1]) if value else None


def _described(due: operations.Estimate, project: str, limit: int | None) -> str:
    if not due.calls:
        return f"Nothing is left to tidy in {project}."
    what = f"redacted excerpts of {count(due.chats, 'chat')}, and memories" if due.chats else "memories"
    told = (
        f"Tidying {project} sends {what} to {due.model}: about {due.characters:,} characters "
        f"({due.characters // 4:,} tokens) in {count(due.calls, 'call')}."
    )
    if due.calls_left_today < min(due.calls, limit or due.calls):
        return f"{told} ai.daily_cap allows {count(due.calls_left_today, 'more call')} today."
    return f"{told} This run stops after {count(limit, 'call')}." if limit and limit < due.calls else told


def _agrees() -> bool:
    if not can_ask():
        raise GitmemError("Nothing was sent. Give --yes to send it.")
    return typer.confirm("Send it?", err=True)
