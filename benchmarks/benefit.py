"""Does memory help an agent to fix bugs? Runs sde-bench's tasks with and without what gitmem's hooks give.

    python -m benchmarks.benefit lay-out DATA FOLDER       two copies of each task, each with a prompt.md beside it
    python -m benchmarks.benefit run FOLDER COMMAND...     the command works in each copy, with the prompt on stdin
    python -m benchmarks.benefit grade DATA FOLDER         runs each task's hidden test

DATA holds sde-bench's tasks.json, decoys.json and code/. Each task is a bug whose right fix was decided in an earlier
chat. The agent's command and the code that it writes run with your rights and no sandbox.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.prompt_recall import added, project_with, written
from gitmem.demo.machine import Machine

CONDITIONS = ("without", "with")
AGENT_SECONDS = 900
TEST_SECONDS = 120


def lay_out(data: Path, folder: Path) -> None:
    """Import each task's chats among the decoys, and save what a new chat with its prompt is given."""
    tasks, decoys = (json.loads((data / name).read_bytes()) for name in ("tasks.json", "decoys.json"))
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-", ignore_cleanup_errors=True) as scratch:
        machine = Machine(Path(scratch))
        machine.gitmem("init").check_returncode()
        machine.gitmem("config", "set", "agent_notes", "false").check_returncode()  # only reading is measured
        # An amended task repeats a plain one with a later change of mind, so they need separate projects.
        for name, amended in (("plain", False), ("amended", True)):
            own = [task for task in tasks if task["amended"] == amended]
            half = len(decoys) // 2
            chats = decoys[:half] + [chat for task in own for chat in task["chats"]] + decoys[half:]
            project = project_with(machine, name, written(machine.folder / "chats" / name, chats))
            for task in (task for task in own if (data / "code" / task["name"]).is_dir()):
                memory = f"{machine.rules(project)}\n{added(machine, project, task['prompt'])}\n\n"
                for condition, context in zip(CONDITIONS, ("", memory), strict=True):
                    trial = folder / condition / task["name"]
                    _copy(data / "code" / task["name"] / "repo", trial / "repo")
                    (trial / "prompt.md").write_text(context + task["prompt"] + "\n", encoding="utf-8")
        machine.settle()


def run(folder: Path, command: list[str]) -> None:
    for prompt in sorted(folder.glob("*/*/prompt.md")):
        print(prompt.parent.relative_to(folder), flush=True)
        try:
            subprocess.run(
                command, cwd=prompt.parent / "repo", input=prompt.read_bytes(), timeout=AGENT_SECONDS
            )
        except subprocess.TimeoutExpired:
            print("Out of time. It is graded as it stands.")


def grade(data: Path, folder: Path) -> None:
    for condition in CONDITIONS:
        trials = sorted((folder / condition).iterdir())
        failed = [trial.name for trial in trials if not _passes(trial / "repo", data / "code" / trial.name)]
        print(f"{condition.capitalize()} memory: {len(trials) - len(failed)} of {len(trials)} pass")
        print("".join(f"  failed: {name}\n" for name in failed), end="")


def _passes(repo: Path, task: Path) -> bool:
    """Whether the hidden test and the task's own tests pass, the latter as they were before the agent came."""
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as scratch:
        copy = Path(scratch) / "repo"
        _copy(repo, copy)
        shutil.rmtree(copy / "tests", ignore_errors=True)
        _copy(task / "repo" / "tests", copy / "tests")
        shutil.copyfile(task / "test_hidden.py", copy / "tests" / "test_hidden.py")
        command = [sys.executable, "-m", "pytest", "-q", "tests"]
        try:
            return (
                subprocess.run(command, cwd=copy, capture_output=True, timeout=TEST_SECONDS).returncode == 0
            )
        except subprocess.TimeoutExpired:
            return False


def _copy(source: Path, target: Path) -> None:
    """Copy a tree without its permissions, since the data may be read-only."""
    for file in filter(Path.is_file, source.rglob("*")):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    steps = parser.add_subparsers(dest="step", required=True)
    for name in ("lay-out", "run", "grade"):
        step = steps.add_parser(name)
        if name != "run":
            step.add_argument("data", type=Path)
        step.add_argument("folder", type=Path)
        if name == "run":
            step.add_argument("command", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    if given.step == "run":
        run(given.folder, given.command or parser.error("Name the agent's command after the folder."))
    elif given.step == "grade":
        grade(given.data.absolute(), given.folder)
    elif given.folder.exists():
        parser.error(f"{given.folder} exists. Name a new folder, so that no earlier work is graded.")
    else:
        lay_out(given.data.absolute(), given.folder)


if __name__ == "__main__":
    main()
