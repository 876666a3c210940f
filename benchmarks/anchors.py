"""What judging anchors adds to a distill and to the hooks, in a large checkout with many anchored memories.

    python -m benchmarks.anchors [--files 50000] [--memories 1000]

Two stores hold the same memories of one checkout, with anchors and without. Each step is timed in both, in turn.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.rig import VOCABULARY, seconds, sentence
from gitmem.app.core import App
from gitmem.code.bind import for_statement
from gitmem.code.work_tree import WorkTree
from gitmem.demo.editor import Editor
from gitmem.demo.machine import Machine
from gitmem.memory import lookup
from gitmem.model import Memory, Source, digest
from gitmem.store.anchors import store_anchors
from gitmem.store.store import Store

RUNS = 5
HOOK_RUNS = 30


def path_of(number: int) -> str:
    return f"src/part{number // 100}/module{number}.py"


def write_modules(folder: Path, count: int) -> None:
    for number in range(count):
        rng, file = random.Random(number), folder / path_of(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        lines = []
        for function in range(4):
            lines.append(f"def handle_{number}_{function}(order):")
            lines += ["    {} = order.{}({}, 1)".format(*rng.choices(VOCABULARY, k=3)) for _ in range(6)]
        file.write_text("\n".join([*lines, ""]))


def fill(machine: Machine, folder: Path, numbers: list[int], anchored: bool) -> None:
    """Half of the memories are about a function, and half about a whole file."""
    app, rng = App(Store(machine.home)), random.Random(0)
    project = app.add_workspace(app.projects.at(folder))
    assert project and project.checkout
    tree = WorkTree(project.checkout)
    with app.changing():
        draft = project.draft(app.store)
        for at, number in enumerate(numbers):
            text = (f"`handle_{number}_1`: " if at % 2 else "") + sentence(rng, 12)
            source = Source(digest(text), said="2026-12-01T09:00:00.000Z", paths=[path_of(number)])
            store_anchors(source, for_statement(text, source.paths, tree) if anchored else [])
            draft.put(Memory(source.id, "decision", text, sources=[source]))
        draft.commit("Fill", "distill")


def count_absent(machine: Machine, folder: Path) -> int:
    app = App(Store(machine.home))
    entries = lookup.memories(app.store.catalog, app.projects.at(folder), everything=True)
    return sum(not entry.holds for entry in entries)


def compare(
    label: str,
    machines: list[Machine],
    work: Callable[[Machine], object],
    runs: int = RUNS,
    before: Callable[[], object] = str,
) -> None:
    times: list[list[float]] = [[], []]
    for _ in range(runs):
        before()
        for machine, taken in zip(machines, times, strict=True):
            taken.append(seconds(lambda: work(machine)))  # noqa: B023
            machine.settle()
    plain, anchored = map(statistics.median, times)
    print(
        f"{label:<44}{plain:7.3f} s{anchored:8.3f} s{anchored - plain:+8.3f} s{anchored / plain:6.2f}x",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--memories", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-", ignore_cleanup_errors=True) as scratch:
        machines = [Machine(Path(scratch, name)) for name in ("plain", "anchored")]
        folder = machines[0].checkout("shop", "git@example.com:acme/shop.git")
        numbers = random.Random(1).sample(range(options.files), options.memories)
        write_modules(folder, options.files)
        time.sleep(1)  # else git must read again every file that is as young as its index
        machines[0].git(folder, "config", "gc.auto", "0")
        machines[0].git(folder, "add", "--all")
        machines[0].git(folder, "commit", "--quiet", "-m", "Modules")
        for machine in machines:
            machine.gitmem("init", cwd=folder).check_returncode()
            fill(machine, folder, numbers, anchored=machine is machines[1])
        measure(machines, folder, numbers)


def measure(machines: list[Machine], folder: Path, numbers: list[int]) -> None:
    def git(*args: str) -> None:
        machines[0].git(folder, *args)

    def distill(machine: Machine) -> None:
        machine.gitmem("distill", cwd=folder).check_returncode()

    def empty_cache() -> None:
        for file in (machines[1].home.cache / "anchors").iterdir():
            file.unlink()

    def switch() -> None:
        git("checkout", "--quiet", "-")

    def prompt(machine: Machine) -> None:
        Editor(machine.environment, folder, "chat").prompt("Carry on")

    def first_prompt(machine: Machine) -> None:
        Editor(machine.environment, folder).prompt("Carry on")

    def tool(machine: Machine) -> None:
        Editor(machine.environment, folder, "chat").send("afterShellExecution", command="ls", output="src")

    print(f"{'':<44}{'plain':>9}{'anchored':>10}{'added':>10}")
    compare("distill, all code in place", machines, distill)
    compare("  with the cache deleted", machines, distill, before=empty_cache)
    tenth = len(numbers) // 10
    git("checkout", "--quiet", "-b", "other")
    for number in numbers[:tenth]:
        (folder / path_of(number)).unlink()
    for number in numbers[tenth : 2 * tenth]:
        (folder / path_of(number)).rename(folder / f"src/moved{number}.py")
    git("add", "--all")
    git("commit", "--quiet", "-m", "Remove and rename")
    compare("a tenth gone, a tenth renamed: first time", machines, distill, runs=1)
    compare("  from then on", machines, distill)
    compare("  with the cache deleted", machines, distill, before=empty_cache)
    print(f"  judged absent: {count_absent(machines[1], folder)}, of {tenth} that are")
    compare("distill after a branch switch", machines, distill, runs=6, before=switch)
    compare("tool hook", machines, tool, HOOK_RUNS)
    compare("prompt hook", machines, prompt, HOOK_RUNS)
    compare("  just after a branch switch", machines, prompt, runs=6, before=switch)
    compare("  a chat's first, just after a switch", machines, first_prompt, runs=4, before=switch)


if __name__ == "__main__":
    main()
