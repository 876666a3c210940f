"""Precision and recall after tidying labelled chats, with a model outside this script as the agent.

python -m benchmarks.tidy start RUN DATA [--part K/N]   import the chats, each into a project of its own
python -m benchmarks.tidy call RUN [BATCH < ANSWERS]    call memory_tidy on the real MCP server, and print its result
python -m benchmarks.tidy score DATA RUN... [--errors]  score the trusted memories
python -m benchmarks.tidy lines RUN...                  print the memories in the rules files, for a judge
python -m benchmarks.tidy shown DATA RUN...             before any call: how much is sent, and which labels it shows

RUN is a new folder, which becomes the home of a simulated machine. It holds no label and no path to DATA, so the
agent needs to be told only RUN and `call`. When a project is finished, `call` goes on to the next one.
"""

import argparse
import asyncio
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from benchmarks.quality import matches, repository_of, set_aside, share
from gitmem.app import imports, tidy
from gitmem.app.core import App
from gitmem.demo.machine import Machine
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.tidy.instruction import INSTRUCTION
from gitmem.tidy.planner import Planner

_DUE = "due.json"  # the projects that are not finished


def opened(run: Path) -> tuple[Machine, App]:
    """Open a run's store, in the simulated machine's environment."""
    machine = Machine(run)
    os.environ.clear()
    os.environ.update(machine.environment)
    return machine, App(Store(machine.home))


def chats_in(data: Path) -> list[Path]:
    return sorted(data.resolve().rglob("*--*.jsonl")) or sys.exit(f"{data} holds no chats.")


def projects_in(runs: list[Path]) -> Iterator[tuple[Machine, App, Path, Project]]:
    for run in runs:
        machine, app = opened(run)
        for folder in sorted((machine.folder / "code").iterdir()):
            if project := app.project_around(folder):
                yield machine, app, folder, project


def start(run: Path, data: Path, part: str) -> None:
    number, parts = map(int, part.split("/"))
    chats = chats_in(data)[number - 1 :: parts]
    run.mkdir(parents=True)
    Machine(run).gitmem("init").check_returncode()
    machine, app = opened(run)
    folders = [machine.checkout(f"code/{chat.stem}") for chat in chats]
    for chat, folder in zip(chats, folders, strict=True):
        copy = folder.with_name(chat.name)  # so that the run does not record where the labels are
        copy.write_bytes(chat.read_bytes())
        job, plan = imports.plan(app, [copy], app.project_around(folder), lambda items, label: items)
        job.run(plan)
        copy.unlink()
    app.refresh()
    (run / _DUE).write_text(json.dumps(list(map(str, folders))))
    print(f"Imported {len(chats)} chats.")


async def call(run: Path, batch: str) -> None:
    machine, due = Machine(run), json.loads((run / _DUE).read_text())
    arguments = {"batch": batch, "answers": sys.stdin.read()} if batch else {}
    command = ["-P", "-m", "gitmem", "mcp"]
    server = StdioServerParameters(command=sys.executable, args=command, env=machine.environment, cwd=run)
    async with Client(server) as client:
        while due:
            result = await client.call_tool("memory_tidy", arguments | {"project": due[0]})
            text = "".join(part.text for part in result.content if isinstance(part, TextContent))
            if result.is_error or 'batch="' in text:
                print(text)
                break
            print(text.rpartition("Nothing is left")[0], end="")
            arguments, due = {}, due[1:]
            (run / _DUE).write_text(json.dumps(due))
            print(f"[That project is finished, and {len(due)} are left.]\n")


def by_split(data: Path, counts: dict[str, Counter[str]]) -> Iterator[tuple[str, Counter[str]]]:
    """Sum the counts of the chats that were tuned on, of those that were set aside, and of all."""
    aside = set_aside(chats_in(data))
    for name, wanted in [("working", [False]), ("set aside", [True]), ("all", [False, True])]:
        split = (each for chat, each in counts.items() if (repository_of(Path(chat)) in aside) in wanted)
        yield name, sum(split, Counter[str]())


def score(data: Path, runs: list[Path], show_errors: bool) -> None:
    files, counts = {chat.stem: chat for chat in chats_in(data)}, {}
    for _, app, folder, project in projects_in(runs):
        labels = json.loads(files[folder.name].with_suffix(".labels.json").read_bytes())
        catalog = app.store.catalog
        chats = {heading.chat for heading in catalog.chats(project.branch)}
        entries = [each for name in (project.branch, layout.GLOBAL) for each in catalog.entries(name)]
        held = [entry for entry in entries if entry.holds and entry.chat in chats]
        trusted = [entry.text for entry in held if not entry.unsure]
        good = labels["keep"] + labels["optional"]
        wrong = [text for text in trusted if not any(matches(text, label) for label in good)]
        missed = [label for label in labels["keep"] if not any(matches(text, label) for text in trusted)]
        doubted = [label for label in missed if any(matches(entry.text, label) for entry in held)]
        keep = len(labels["keep"])
        counts[folder.name] = Counter(
            found=len(trusted), right=len(trusted) - len(wrong), keep=keep, recalled=keep - len(missed)
        ) + Counter(doubted=len(doubted))
        if show_errors:
            print(folder.name, *(f"  WRONG {text}" for text in wrong), sep="\n")
            for label in missed:
                print(f"  {'UNSURE' if label in doubted else 'MISSED'} {label['gist']}")
    for name, total in by_split(data, counts):
        print(
            f"{name}: precision {share(total, 'right', 'found')}, recall {share(total, 'recalled', 'keep')}, "
            f"labels found only as unsure {total['doubted']}"
        )


def lines(runs: list[Path]) -> None:
    listed = (
        line
        for machine, _, folder, _ in projects_in(runs)
        for line in re.findall(r"(?m)^- (.*?) \[[0-9a-f]{8}\]", machine.rules(folder))
    )
    print(*dict.fromkeys(listed), sep="\n")


def shown(data: Path, runs: list[Path]) -> None:
    """A label counts as shown when two neighbouring turns of a batch hold one key of each of its groups."""
    files, counts = {chat.stem: chat for chat in chats_in(data)}, {}
    for _, app, folder, project in projects_in(runs):
        batches = list(Planner(app.store, project.branch, tidy.LARGEST_BATCH, str).batches())
        turns = [turn for batch in batches for turn in re.split(r"(?m)^t\d+$", batch.text.lower())]
        keep = json.loads(files[folder.name].with_suffix(".labels.json").read_bytes())["keep"]
        seen = sum(
            any(
                all(any(key.lower() in one + other for key in group) for group in label["keys"])
                for one, other in pairwise(turns)
            )
            for label in keep
        )
        sent = sum(len(batch.text) for batch in batches)
        counts[folder.name] = Counter(chats=1, keep=len(keep), seen=seen, sent=sent, batches=len(batches))
        counts[folder.name]["whole"] = files[folder.name].stat().st_size
    for name, total in by_split(data, counts):
        print(
            f"{name}: labels shown {share(total, 'seen', 'keep')}; {total['sent']:,} characters from "
            f"{total['chats']} chats of {total['whole']:,} bytes, in {total['batches']} batches, "
            f"each with {len(INSTRUCTION):,} more of instruction"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    named = {name: commands.add_parser(name) for name in ("start", "call", "score", "lines", "shown")}
    for name in ("start", "call"):
        named[name].add_argument("run", type=Path)
    for name in ("start", "score", "shown"):
        named[name].add_argument("data", type=Path)
    for name in ("score", "lines", "shown"):
        named[name].add_argument("runs", type=Path, nargs="+")
    named["start"].add_argument("--part", default="1/1", help="K/N: every Nth chat, to share out the work")
    named["call"].add_argument("batch", nargs="?", default="")
    named["score"].add_argument("--errors", action="store_true", help="list wrong memories and missed labels")
    options = parser.parse_args()
    match options.command:
        case "start":
            start(options.run.resolve(), options.data, options.part)
        case "call":
            asyncio.run(call(options.run.resolve(), options.batch))
        case "score":
            score(options.data, options.runs, options.errors)
        case "lines":
            lines(options.runs)
        case "shown":
            shown(options.data, options.runs)


if __name__ == "__main__":
    main()
