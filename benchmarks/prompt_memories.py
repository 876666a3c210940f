"""Memories for everyday prompts, through the real hook: `python -m benchmarks.prompt_memories asks.json`.

The file has `memories`, each with its `text` and a `prompt` that needs it or null, and `unrelated` prompts.
--words-alone leaves out the embedding model. --show prints the misses, except in the part that is set aside.
"""

import hashlib
import json
import os
import re
import statistics
import sys
import time
from pathlib import Path

from benchmarks.prompt_recall import added
from benchmarks.rig import machine_with_project
from gitmem.app.core import App
from gitmem.editors.rules_file import RULES_PATH
from gitmem.memory import edits
from gitmem.search.embedding_files import FOLDER_VARIABLE
from gitmem.store.store import Store

Outcome = tuple[bool, int]  # whether the needed memory was given, and how many others were


def is_set_aside(name: str) -> bool:
    return int(hashlib.sha256(name.encode()).hexdigest(), 16) % 3 == 0


def report(label: str, asked: list[Outcome], silent: list[bool]) -> None:
    delivered, others = zip(*asked, strict=True)
    print(
        f"{label}: {sum(delivered)} of {len(asked)} delivered ({statistics.mean(delivered):.0%}), with "
        f"{statistics.mean(others):.2f} others; silent on {sum(silent)} of {len(silent)}"
    )


def main(file: Path) -> None:
    data = json.loads(file.read_bytes())
    asked: dict[bool, list[Outcome]] = {False: [], True: []}
    silent: dict[bool, list[bool]] = {False: [], True: []}
    with machine_with_project() as (machine, folder):
        if "--words-alone" in sys.argv:
            os.environ[FOLDER_VARIABLE] = machine.environment[FOLDER_VARIABLE] = str(
                machine.folder / "no model"
            )
        machine.gitmem("config", "set", "context_budget", "300").check_returncode()
        app = App(Store(machine.home))
        with app.changing():
            project = app.open_for_writing(app.projects.at(folder))
            ids = [
                edits.remember(app.store, project, each["text"], None, [], []).id for each in data["memories"]
            ]
        os.utime(
            folder / RULES_PATH, (time.time() - 60,) * 2
        )  # so that the rules do not come with the prompt
        for at, (memory, name) in enumerate(zip(data["memories"], ids, strict=True)):
            if memory["prompt"]:
                given = set(re.findall(r"(?m)^- \[(\w+)\]", added(machine, folder, memory["prompt"])))
                is_delivered = name[:8] in given or name[:8] in machine.rules(folder)
                aside = is_set_aside(str(at // 5))  # neighbours are from one chat, and so stay together
                asked[aside].append((is_delivered, len(given - {name[:8]})))
                if "--show" in sys.argv and not (is_delivered or aside):
                    print(f"{memory['prompt']}\n    {memory['text']}")
        for prompt in data["unrelated"]:
            silent[is_set_aside(prompt)].append(not added(machine, folder, prompt))
    report("Tuned on", asked[False], silent[False])
    report("Set aside", asked[True], silent[True])
    report("All", asked[False] + asked[True], silent[False] + silent[True])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
