"""Finding the right chat on LoCoMo: `python -m benchmarks.finding conversations.json`.

Each conversation is imported as a project, each session as a dated chat, and each question with evidence is asked
through `memory_search`. hit@k is the share whose first k distinct chats include one that holds evidence.
"""

import argparse
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks.filling import mcp_search
from gitmem.app.core import App
from gitmem.demo.machine import Machine
from gitmem.index.query import Query
from gitmem.search.embedding_files import FOLDER_VARIABLE
from gitmem.search.find import search
from gitmem.store.store import Store

LIMIT = 30
TUNED_ON = ("conv-26", "conv-41", "conv-42")
Ask = Callable[[Path, str], list[str | None]]


def import_conversation(machine: Machine, sample: dict[str, Any]) -> Path:
    name, conversation = sample["sample_id"], sample["conversation"]
    project = machine.checkout(name, f"git@example.com:locomo/{name}.git")
    folder = machine.folder / "transcripts" / name
    folder.mkdir(parents=True)
    for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
        said = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        stamp = f"<timestamp>{said:%A, %b %d, %Y, %I:%M %p} (UTC)</timestamp>"
        texts = [
            f"{stamp}\n<user_query>\n{turn['speaker']}: {turn['text']}\n</user_query>"
            for turn in conversation[session]
        ]
        rows = [{"role": "user", "message": {"content": [{"type": "text", "text": text}]}} for text in texts]
        (folder / f"{name}-{session}.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    machine.gitmem("import", folder, "--project", project).check_returncode()
    return project


def ranks(ask: Ask, project: Path, sample: dict[str, Any]) -> Iterator[int]:
    """For each question, the number of wrong chats before the first right one."""
    for question in sample["qa"]:
        sessions = re.findall(r"D:?(\d+):", " ".join(question["evidence"]))
        if right := {f"{sample['sample_id']}-session_{number}" for number in sessions}:
            chats = dict.fromkeys(filter(None, ask(project, question["question"])))
            yield next((rank for rank, chat in enumerate(chats) if chat in right), LIMIT)


@contextmanager
def through_mcp(machine: Machine) -> Iterator[Ask]:
    with mcp_search(machine) as call:
        yield lambda project, text: [hit["chat"] for hit in call(project, text, LIMIT)]


@contextmanager
def in_process(machine: Machine) -> Iterator[Ask]:
    app = App(Store(machine.home))
    indexes = {project.name: app.indexes.of(project.branch) for project in app.projects.all()}
    yield lambda project, text: [
        hit.chat for hit in search([indexes[project.name]], Query(text, limit=LIMIT))
    ]


def report(label: str, found: list[int]) -> None:
    if found:
        shares = (f"hit@{k} {100 * sum(rank < k for rank in found) / len(found):.1f}" for k in (1, 5))
        print(f"{label:<12}{len(found):>5} questions  {'  '.join(shares)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("--in-process", action="store_true", help="without the MCP server, for tuning")
    parser.add_argument("--words-alone", action="store_true", help="without the embedding model")
    arguments = parser.parse_args()
    samples = json.loads(arguments.conversations.read_bytes())
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-", ignore_cleanup_errors=True) as scratch:
        machine = Machine(Path(scratch))
        if arguments.words_alone:
            os.environ[FOLDER_VARIABLE] = machine.environment[FOLDER_VARIABLE] = str(
                machine.folder / "no model"
            )
        machine.gitmem("init").check_returncode()
        projects = [import_conversation(machine, sample) for sample in samples]
        with (in_process if arguments.in_process else through_mcp)(machine) as ask:
            found = {
                sample["sample_id"]: list(ranks(ask, project, sample))
                for project, sample in zip(projects, samples, strict=True)
            }
        machine.settle()
    for name, own in found.items():
        report(name, own)
    report("tuned on", [rank for name in found if name in TUNED_ON for rank in found[name]])
    report("kept aside", [rank for name in found if name not in TUNED_ON for rank in found[name]])
    report("all", [rank for own in found.values() for rank in own])


if __name__ == "__main__":
    main()
