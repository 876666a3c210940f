"""Lists the memories that end up disputed or superseded in real chats, to be read for false doubts.

python -m benchmarks.doubts DATA_FOLDER

The folder holds `chats/`, as for quality.py, with the closing lines in `agent-lines.json`, and `asks.json`. Each
repository's chats go into one project, in the order of their names. The memories of `asks.json` go into another.
"""

import json
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from benchmarks.quality import load_turns, repository_of
from gitmem.distill.chat import distill_chat
from gitmem.home import Home
from gitmem.memory import edits
from gitmem.model import Note, Step, digest
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.store import Store


def project_named(name: str) -> Project:
    return Project(layout.project_branch(name, name), name)


def report(store: Store, title: str, projects: list[Project]) -> None:
    trusted = [entry for each in projects for entry in store.catalog.entries(each.branch) if not entry.unsure]
    struck = [entry for entry in trusted if entry.status in ("disputed", "superseded")]
    print(f"{title}: {len(struck)} of {len(trusted)} trusted memories")
    for entry in struck:
        print(f"  {entry.status}: {entry.text}\n    {entry.doubt}")


def main(data: Path, store: Store) -> None:
    lines, projects = json.loads((data / "agent-lines.json").read_text(encoding="utf-8")), []
    for repository, files in groupby(sorted((data / "chats").glob("*.jsonl")), repository_of):
        projects.append(project_named(repository))
        for day, file in enumerate(files, 1):
            turns = load_turns(file)
            for at, turn in enumerate(turns):
                turn.key = f"{digest(file.name, length=10)}-{at}"
                turn.said = f"2026-01-{day:02}T{at // 60:02}:{at % 60:02}:00.000Z"
                written = (line for line in lines[file.stem]["notes"] if line["turn"] == at + 1)
                turn.steps += [Step("say", f"gitmem: {line['text']}") for line in written]
            note, keys = Note(digest(file.name), turns=turns), {turn.key for turn in turns}
            distill_chat(store, projects[-1], note, keys, live=False, may_be_global=False)
    report(store, "Chats", projects)
    for memory in json.loads((data / "asks.json").read_text(encoding="utf-8"))["memories"]:
        edits.remember(store, project_named("asks"), memory["text"])
    report(store, "Remembered", [project_named("asks")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(Path(sys.argv[1]), Store.create(Home(Path(folder))))
