"""The command `context`, which shows what the agent is given, and why."""

from typing import Annotated, Any

import typer

from gitmem.app import context as agent_context
from gitmem.cli.common import AtOption, JsonOption, ProjectOption, open_app, project_needed
from gitmem.cli.output import item_line, page, paint, print_json
from gitmem.dates import local
from gitmem.errors import GitmemError
from gitmem.recall.preview import Explained
from gitmem.text import count, one_line, printable, shorten

_MOST_LEFT_OUT = 20


def context(
    prompt: Annotated[
        list[str] | None, typer.Argument(metavar="[PROMPT]", help="As the first prompt of a new chat.")
    ] = None,
    chat: Annotated[
        str | None, typer.Option("--chat", metavar="ID", help="Show what a past chat was given instead.")
    ] = None,
    at: AtOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what the agent would be given, and why each item is in or out.

    Example: gitmem context "why is the export slow?"
    """
    app = open_app()
    if chat is not None:
        if prompt or at:
            raise GitmemError("--chat shows what was given at the time. Give it without a prompt or --at.")
        past = agent_context.of_chat(app, chat)
        return print_json(past) if as_json else page(_history_lines(past))
    asked = " ".join(prompt or [])
    shown = agent_context.for_prompt(app, project_needed(app, project), asked, at)
    if as_json:
        return print_json(vars(shown) | {"items": [vars(item) for item in shown.items]})
    lines = [
        paint(f"The rules file ({count(len(shown.rules), 'character')})", "bold"),
        "",
        printable(shown.rules),
    ]
    lines += _reasons([item for item in shown.items if item.place == "rules"])
    if asked:
        added = shown.additional_context
        size = count(len(added), "character") if added else "nothing"
        lines += ["", paint(f"With the prompt ({size})", "bold"), "", *([added, ""] if added else [])]
        judged = [item for item in shown.items if item.place == "prompt"]
        lines += _reasons(judged) or ["No memory or passage shares a distinctive word with it."]
    return page(lines)


def _reasons(items: list[Explained]) -> list[str]:
    given, left_out = [item for item in items if item.given], [item for item in items if not item.given]
    lines = []
    for item in given + left_out[:_MOST_LEFT_OUT]:
        verdict = paint("given   ", "green") if item.given else paint("left out", "red")
        lines += [f"{verdict} {_item(item.id, item.kind, item.text)}", paint(f"{'':<18}{item.reason}", "dim")]
    if more := len(left_out[_MOST_LEFT_OUT:]):
        lines.append(f"{count(more, 'more item')} left out: --json lists them.")
    return lines


def _history_lines(past: dict[str, Any]) -> list[str]:
    """Render what a past chat was given, moment by moment."""
    lines = [paint(f"chat {past['chat']}", "yellow")]
    heads: dict[str, str | None] = {}
    for delivery in past["occasions"]:
        time = local(delivery["time"]) + (f", subagent {delivery['agent']}" if delivery["agent"] else "")
        if delivery["compacted"]:
            lines += ["", paint(f"{time}: compacted", "bold")]
            continue
        lines += [
            "",
            paint(f"{time}: {count(delivery['characters'], 'character')} {delivery['when']}", "bold"),
        ]
        if delivery["heads"] != heads:
            heads = delivery["heads"]
            lines += [f"From {branch} at {head[:12]}" for branch, head in heads.items() if head]
        if delivery["rules"]:
            lines.append("In the rules file:" if delivery["file_characters"] else "Rules:")
            lines += [f"  {_item(**item)}" for item in delivery["rules"]]
        for item in delivery["recalled"]:
            lines += [_item(**item), paint(f"{'':<9}{printable(delivery['why'][item['id']])}", "dim")]
        lines += ["A reminder of closing lines"] if delivery["reminded"] else []
    return lines


def _item(id: str, kind: str, text: str) -> str:
    return item_line(id, kind, shorten(one_line(printable(text)), 100) or "(since undone or erased)")
