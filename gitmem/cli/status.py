"""The command `status`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from gitmem.app.core import App
from gitmem.capture import set_aside
from gitmem.cli.common import JsonOption, ProjectOption, open_app
from gitmem.cli.output import paint, print_json, say
from gitmem.cli.team_status import status_lines
from gitmem.dates import local
from gitmem.doctor.line_checks import described
from gitmem.doctor.status import Status
from gitmem.doctor.status import status as gather
from gitmem.store.repo import Unusable
from gitmem.text import count, printable

if TYPE_CHECKING:
    from gitmem.llm.report import Report


def status(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show this project's memory, what is waiting, and anything that went wrong.

    Example: gitmem status --json
    """
    try:
        app = open_app()
        found = gather(app, app.find_project(project))
    except Unusable:  # opening the store again mends the damage that was just found
        app = open_app()
        found = gather(app, app.find_project(project))
    if as_json:
        return print_json(asdict(found))
    return say(*_memory_lines(found), *health_lines(app, found))


def _memory_lines(found: Status) -> list[str]:
    head = f"at {found.head[:8]}" if found.head else "nothing learned yet"
    holds = f"{count(found.memories, 'memory', 'memories')} from {count(found.chats, 'chat')}, "
    disputed = (
        f"; {found.disputed:,} disputed: see `gitmem list`, then `resolve` or `keep`"
        if found.disputed
        else ""
    )
    return [
        _row("Project", f"{found.project or 'none here'} ({found.branch}, {head})"),
        _row("Memory", f"{holds if found.project else ''}{found.global_memories:,} global{disputed}"),
        *(_row("Team", line) for line in status_lines(found.team)),
    ]


def health_lines(app: App, found: Status) -> list[str]:
    """Render the state of capture, closing lines, sync and the model, and each problem."""
    return [
        _row("Capture", _capture(app, found)),
        *(_row("Agent", described(tally)) for tally in found.closing_lines or []),
        _row("Sync", _sync(found)),
        *([_row("Model", _model(found.model))] if found.model else []),
        *(_row("Rules", printable(reason)) for reason in found.reduced_rules),
        *(_row("Problem", printable(problem), "red") for problem in found.problems),
    ]


def _row(label: str, text: str, colour: str = "bold") -> str:
    return f"{paint(f'{label:<8}', colour)} {text}"


def _capture(app: App, found: Status) -> str:
    running = "off here" if found.privacy == "off" else "on"
    parts = [
        paint("paused: run `gitmem resume`", "yellow") if found.paused else running,
        f"last chat captured {local(found.last_captured)}" if found.last_captured else "no chat captured yet",
        f"{count(found.pending, 'event')} waiting" if found.pending else "nothing waiting",
        f"{count(found.set_aside, 'event')} set aside in {set_aside.folder(app.home)}"
        if found.set_aside
        else "",
    ]
    return "; ".join(filter(None, parts))


def _model(model: "Report") -> str:
    tokens = f", {count(model.tokens_today, 'token')}" if model.tokens_today else ""
    parts = [
        model.name,
        f"{model.calls_today:,} of {count(model.daily_cap, 'call')} today{tokens}",
        paint("daily cap reached", "yellow") if model.calls_today >= model.daily_cap else "",
        f"{count(model.waiting, 'chat')} waiting" if model.waiting else "",
        f"next try after {local(model.retry_at)}" if model.retry_at else "",
        "" if model.reads_this_project else "this project is not sent to it",
    ]
    return "; ".join(filter(None, parts))


def _sync(found: Status) -> str:
    if not found.remote:
        return "no remote; memory stays on this machine"
    parts = [
        found.remote + " (encrypted)" * found.encrypted,
        f"last synced {local(found.last_sync)}" if found.last_sync else "never synced",
        f"{count(found.unpushed, 'branch', 'branches')} to push" if found.unpushed else "",
        "" if found.pushed else "this project is not pushed",
    ]
    return "; ".join(filter(None, parts))
