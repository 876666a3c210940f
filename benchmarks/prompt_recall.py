"""Recall with the prompt, through the real hook: `python -m benchmarks.prompt_recall DATA [--show]`.

DATA holds sde/tasks.json and sde/decoys.json (sde-bench) and, optionally, chats/*.jsonl (real transcripts named
REPOSITORY--TOPIC). --show prints what was missed, and what was added where silence was due. With --cost in
place of DATA, it times the indexing of docs and commits, and the hook with and without them.
"""

import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.filling import fill_with_turns
from benchmarks.prompt_speed import time_gitmem
from benchmarks.repository import add_commits, write_files
from benchmarks.rig import machine_with_project, seconds, sentence
from gitmem.app.core import App
from gitmem.demo.machine import Machine
from gitmem.editors.cursor import transcript
from gitmem.editors.rules_file import RULES_PATH
from gitmem.store.store import Store

Task = dict[str, Any]
Chat = list[dict[str, str]]

INVENTED = json.loads((Path(__file__).parents[1] / "tests" / "recall" / "tasks.json").read_bytes())
WRITTEN_DOWN = json.loads(
    (Path(__file__).parents[1] / "tests" / "index" / "checkout" / "tasks.json").read_bytes()
)
_STOPWORDS = (
    "a an and are as at be but by for from if in into is it its no not of on or so than that the then to with"
)


def content_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - set(_STOPWORDS.split())


def share_delivered(task: Task, given: str) -> float:
    """Of the policy's words that the task's chats hold and its prompt lacks."""
    said = content_words(" ".join(message["text"] for chat in task["chats"] for message in chat))
    wanted = (content_words(task["policy"]) & said) - content_words(task["prompt"])
    return len(wanted & content_words(given)) / len(wanted)


def project_with(machine: Machine, name: str, transcripts: Iterable[Path]) -> Path:
    folder = machine.checkout(name, f"git@example.com:bench/{name}.git")
    machine.gitmem("import", *transcripts, "--project", folder).check_returncode()
    os.utime(folder / RULES_PATH, (time.time() - 60,) * 2)  # so that the rules do not come with the prompt
    return folder


def written(folder: Path, chats: list[Chat]) -> list[Path]:
    """As transcripts, an hour apart."""
    folder.mkdir(parents=True)
    for number, chat in enumerate(chats):
        file = folder / f"{folder.name}-{number}.jsonl"
        rows = (
            {"role": m["role"], "message": {"content": [{"type": "text", "text": m["text"]}]}} for m in chat
        )
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        os.utime(file, (time.time() - 3600 * (len(chats) - number),) * 2)
    return [folder]


def added(machine: Machine, folder: Path, prompt: str) -> str:
    """With the first prompt of a new chat. The prompt is taken off the spool, so that the store stays as it is."""
    (machine.home.state / "caught-up").touch()
    (answer,) = machine.chat(folder).prompt(prompt)
    for spooled in machine.home.spool.iterdir():
        spooled.unlink()
    return str(answer.get("additional_context", ""))


def pointed_to(machine: Machine, folder: Path, context: str) -> str:
    """The commit messages and docs that the context cites, which an agent would go and read."""
    commits = [machine.git(folder, "log", "-1", sha) for sha in re.findall(r"\] commit (\w+),", context)]
    docs = [(folder / path).read_text() for path in re.findall(r"(?m)^- \[\w+\] `([^`#]+)", context)]
    return "\n".join([*commits, *docs])


def report_delivery(machine: Machine, label: str, asked: list[tuple[Path, Task]]) -> None:
    delivered, by_rules, sizes = 0, 0, []
    for folder, task in asked:
        context, rules = added(machine, folder, task["prompt"]), machine.rules(folder)
        share = share_delivered(task, f"{rules}\n{context}\n{pointed_to(machine, folder, context)}")
        delivered += share >= 0.7
        by_rules += share_delivered(task, rules) >= 0.7
        sizes.append(len(context))
        if share < 0.7 and "--show" in sys.argv:
            print(f"\n{task['name']}: {share:.0%} of {task['policy']}\n{context}\n")
    print(
        f"{label}: {delivered} of {len(asked)} delivered ({by_rules} by the rules file alone); "
        f"added characters: median {statistics.median(sizes):.0f}, most {max(sizes)}"
    )


def report_silence(machine: Machine, label: str, asked: list[tuple[Path, str]]) -> None:
    spoken = [(prompt, context) for folder, prompt in asked if (context := added(machine, folder, prompt))]
    for prompt, context in spoken if "--show" in sys.argv else ():
        print(f"\n{prompt[:300]}\n{context}\n")
    print(f"{label}: silent on {len(asked) - len(spoken)} of {len(asked)}")


def decisions(machine: Machine, data: Path) -> None:
    tasks = json.loads((data / "tasks.json").read_bytes())
    decoys = json.loads((data / "decoys.json").read_bytes())

    def project(name: str, own: list[Task]) -> Path:
        chats = decoys[:70] + [chat for task in own for chat in task["chats"]] + decoys[70:]
        return project_with(machine, name, written(machine.folder / "chats" / name, chats))

    plain = project("plain", [task for task in tasks if not task["amended"]])
    amended = project("amended", [task for task in tasks if task["amended"]])
    invented = project("invented", INVENTED["tasks"])
    report_delivery(machine, "sde-bench", [(amended if task["amended"] else plain, task) for task in tasks])
    report_delivery(machine, "Invented tasks", [(invented, task) for task in INVENTED["tasks"]])
    report_silence(
        machine, "Trivial and unrelated prompts", [(plain, text) for text in INVENTED["unrelated"]]
    )
    lacking = [(invented, prompt) for prompt in dict.fromkeys(task["prompt"] for task in tasks)]
    lacking += [(plain, task["prompt"]) for task in INVENTED["tasks"]]
    report_silence(machine, "Tasks whose chats the store lacks", lacking)


def real_chats(machine: Machine, data: Path) -> None:
    """The repositories are dealt into two stores, and each store is sent the other's prompts."""
    repositories = defaultdict(list)
    for file in sorted(data.glob("*.jsonl")):
        repositories[file.name.partition("--")[0]].append(file)
    halves = [[file for files in list(repositories.values())[at::2] for file in files] for at in (0, 1)]
    stores = [project_with(machine, f"real-{at}", files) for at, files in enumerate(halves)]
    asked = [
        (store, turn.prompt)
        for store, files in zip(stores, reversed(halves), strict=True)
        for file in files
        for turn in transcript.read(file).turns
        if turn.prompt
    ]
    report_silence(machine, "Real prompts from other repositories", asked)


def own_knowledge(machine: Machine, data: Path) -> None:
    """The decisions lie among sde-bench's decoy chats, retold as commit messages and as a long README."""
    replies = [m["text"] for chat in json.loads((data / "decoys.json").read_bytes()) for m in chat]
    prose = [text.partition("```")[0][:700] for text in replies if len(text.partition("```")[0]) > 80]
    folder = machine.checkout("knowing", "git@example.com:bench/knowing.git")
    messages = [text.replace(". ", "\n\n", 1) for text in prose[:600]]
    for at, task in enumerate(task for task in WRITTEN_DOWN if "commit" in task):
        messages.insert(at * 50, task["commit"])
    add_commits(folder, messages)
    manual = "".join(f"## Part {at}\n\n{text}\n\n" for at, text in enumerate(prose[600:800]))
    write_files(folder, {"README.md": manual} | {t["path"]: t["text"] for t in WRITTEN_DOWN if "path" in t})
    distilled(machine, folder)
    asked = [
        (folder, task | {"chats": [[{"text": task.get("commit") or task["text"]}]]}) for task in WRITTEN_DOWN
    ]
    report_delivery(machine, f"Decisions among {len(messages)} commits and the docs", asked)
    tasks = json.loads((data / "tasks.json").read_bytes()) + INVENTED["tasks"]
    unrelated = list(dict.fromkeys([*INVENTED["unrelated"], *(task["prompt"] for task in tasks)]))
    report_silence(machine, "Other prompts there", [(folder, prompt) for prompt in unrelated])
    machine.git(machine.folder, "clone", Path(__file__).parents[1], "itself")
    distilled(machine, machine.folder / "itself")
    unrelated += [task["prompt"] for task in WRITTEN_DOWN]
    report_silence(
        machine, "Other prompts in gitmem itself", [(machine.folder / "itself", p) for p in unrelated]
    )


def cost_at_the_limits() -> None:
    """50,000 files, 500 docs of 4 KB and 10,000 commits, in invented words, beside 10,000 turns."""
    rng = random.Random(0)
    with machine_with_project() as (machine, folder):
        fill_with_turns(machine, folder, 10_000)
        print("Without docs and commits:")
        time_gitmem(machine, folder, 10_000)
        machine.settle()
        (machine.folder / "clone").rename(machine.folder / "first clone")  # the timing makes one each time
        messages = [f"{sentence(rng, 6)}\n\n{sentence(rng, 40)}" for _ in range(10_000)]
        add_commits(folder, messages)
        files = {f"src/{at // 100}/{at}.py": "" for at in range(50_000)}
        for at in range(500):
            files[f"docs/{at}.md"] = "".join(
                f"## {sentence(rng, 3)}\n{sentence(rng, 100)}\n" for _ in range(5)
            )
        write_files(folder, files)
        machine.git(folder, "add", ".")
        machine.git(folder, "-c", "gc.auto=0", "commit", "-qm", "Fill")
        app = App(Store(machine.home))
        first, again = seconds(app.index_checkouts), seconds(app.index_checkouts)
        machine.git(folder, "-c", "gc.auto=0", "commit", "--allow-empty", "-m", messages[0])
        moved = seconds(app.index_checkouts)
        idle = seconds(lambda: distilled(machine, folder))
        print(
            f"Indexing, in idle distills of {idle:.2f} s: at first {first / idle:.1f}, "
            f"after a commit {moved / idle:.2f}, with no change {again / idle:.3f}"
        )
        time_gitmem(machine, folder, 10_000)


def distilled(machine: Machine, folder: Path) -> None:
    machine.gitmem("distill", cwd=folder).check_returncode()
    os.utime(folder / RULES_PATH, (time.time() - 60,) * 2)


def main(data: Path) -> None:
    measures = ((decisions, data / "sde"), (own_knowledge, data / "sde"), (real_chats, data / "chats"))
    for measure, folder in measures:
        if folder.is_dir():
            with tempfile.TemporaryDirectory(prefix="gitmem-bench-", ignore_cleanup_errors=True) as scratch:
                machine = Machine(Path(scratch))
                machine.gitmem("init").check_returncode()
                measure(machine, folder)
                machine.settle()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--cost":
        cost_at_the_limits()
    else:
        main(Path(sys.argv[1]).absolute())
