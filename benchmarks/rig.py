"""What the speed benchmarks share: a throwaway machine, invented memory, and timing."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path

import psutil

from gitmem.app.core import App
from gitmem.demo.machine import Machine
from gitmem.model import KINDS, Memory, Source, digest
from gitmem.store.store import Store

_SET_CHILD_SUBREAPER = 36
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
VOCABULARY = ["".join(random.Random(number).choices(_SYLLABLES, k=3)) for number in range(20_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


def sentence(rng: random.Random, length: int) -> str:
    """Returns a sentence of invented words, which are as unevenly common as real ones."""
    return " ".join(rng.choices(VOCABULARY, cum_weights=_ZIPF, k=length)).capitalize() + "."


@contextmanager
def machine_with_project() -> Iterator[tuple[Machine, Path]]:
    """Yields a throwaway machine with gitmem set up, and a checkout on it."""
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-", ignore_cleanup_errors=True) as scratch:
        machine = Machine(Path(scratch))
        project = machine.checkout("shop", "git@example.com:acme/shop.git")
        machine.gitmem("init", cwd=project).check_returncode()
        yield machine, project
        machine.settle()


def fill_with_memories(machine: Machine, folder: Path, count: int) -> None:
    app, rng = App(Store(machine.home)), random.Random(count)
    project = app.projects.at(folder)
    assert project
    with app.changing():
        draft = project.draft(app.store)
        for number in range(count):
            text, said = sentence(rng, 14), f"2026-{number % 12 + 1:02}-01T09:00:00.000Z"
            source = Source(
                digest(str(number)), said=said, chat=f"chat-{number // 5}", turn="a-1", quote=text
            )
            draft.put(Memory(source.id, KINDS[number // 12 % 4], text, "rules", 0.8, sources=[source]))
        draft.commit("Fill", "distill")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def against_bare_python(
    machine: Machine,
    command: list[str],
    payload: bytes = b"",
    runs: int = 40,
    between: Callable[[], object] = str,
) -> tuple[float, float]:
    """Returns the command's median seconds and its ratio to `python -c pass`, the two run in turn."""

    def timed(words: list[str]) -> float:
        between()
        return seconds(
            lambda: subprocess.run(
                words, input=payload, env=machine.environment, capture_output=True, check=True
            )
        )

    bare, ours = zip(
        *((timed([sys.executable, "-c", "pass"]), timed(command)) for _ in range(runs)), strict=True
    )
    return statistics.median(ours), statistics.median(ours) / statistics.median(bare)


def peak_megabytes(machine: Machine, folder: Path, *args: str) -> tuple[float, float]:
    """Runs one gitmem command, and returns its seconds and its sampled peak memory."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "gitmem", *args]
    with psutil.Popen(command, cwd=folder, env=machine.environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"gitmem {args[0]} failed")
    return time.perf_counter() - start, peak / 1e6


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def wait_for_workers(machine: Machine) -> None:
    """Waits until the workers have ended, which is later than `Machine.settle` returns."""
    ours = ["gitmem.worker", str(machine.home.path)]
    while any((process.info["cmdline"] or [])[-2:] == ours for process in psutil.process_iter(["cmdline"])):
        time.sleep(0.05)


def cpu_seconds(machine: Machine, work: Callable[[], object]) -> float:
    """Returns the CPU time of every process that `work` starts, detached workers included. Linux only."""
    import ctypes
    import resource

    def used() -> float:
        wait_for_workers(machine)
        with suppress(ChildProcessError):
            while True:
                os.wait()
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans become this process's children
    before = used()
    work()
    return used() - before
