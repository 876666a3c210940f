"""`gitmem import` on a machine with many past chats: time, peak memory, and how both grow."""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.rig import VOCABULARY, machine_with_project, sentence
from gitmem.demo.machine import Machine
from gitmem.editors.folder_names import name_of

SPAN_SECONDS = 180 * 86_400


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} s of CPU, {self.megabytes:.0f} MB"


def write_chats(machine: Machine, project: Path, chats: int, size: int) -> None:
    """Each has one decision, then turns of prose with a command and an edit."""
    rng = random.Random(chats)
    folder = machine.folder / ".cursor" / "projects" / name_of(project) / "agent-transcripts"
    folder.mkdir(parents=True)
    for number in range(chats):
        tool, job, reason = rng.sample(VOCABULARY, 3)
        prompt, text = f"We decided to use {tool} for the {job} job, because of {reason}.", ""
        while len(text) < size:
            edit = {"path": str(project / f"{rng.choice(VOCABULARY)}.py"), "new_string": sentence(rng, 10)}
            work = [
                {"type": "tool_use", "name": "StrReplace", "input": edit},
                {"type": "tool_use", "name": "Shell", "input": {"command": f"pytest -k {job}"}},
                {"type": "text", "text": " ".join(sentence(rng, 15) for _ in range(min(size // 250, 20)))},
            ]
            for role, content in (("user", f"<user_query>\n{prompt}\n</user_query>"), ("assistant", work)):
                text += json.dumps({"role": role, "message": {"content": content}}) + "\n"
            prompt = sentence(rng, 25)
        (file := folder / f"chat-{number}.jsonl").write_text(text, encoding="utf-8")
        os.utime(file, (time.time() - SPAN_SECONDS * (1 - number / chats),) * 2)


def cost_of_import(machine: Machine) -> Cost:
    """Sampled, without the worker that it leaves behind."""
    start, cpu, peak = time.perf_counter(), 0.0, 0
    command = [sys.executable, "-m", "gitmem", "import"]
    with psutil.Popen(
        command, cwd=machine.folder, env=machine.environment, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:4])
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError("gitmem import failed")
    return Cost(time.perf_counter() - start, cpu, peak / 1e6)


def measure(chats: int, size: int) -> Cost:
    with machine_with_project() as (machine, project):
        write_chats(machine, project, chats, size)
        first = cost_of_import(machine)
        print(f"{chats:,} chats of {size // 1000} KB: {first}", flush=True)
        machine.settle()
        print(f"  again, with nothing changed: {cost_of_import(machine)}", flush=True)
    return first


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["size", "growth"])
    only = parser.parse_args().only
    if only != "growth":
        measure(1000, 50_000)
    if only != "size":
        few, many = measure(200, 2000), measure(2000, 2000)
        print(
            f"ten times the chats: {many.wall / few.wall:.1f} times as long, {many.cpu / few.cpu:.1f} in CPU"
        )
