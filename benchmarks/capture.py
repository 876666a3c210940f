"""What capture costs: the hooks, one whole turn, and distilling as memory and chats grow.

Run `python -m benchmarks.capture CHATS [MEASURE...]`, where CHATS is a folder of Cursor transcripts. Linux only.
"""

import json
import os
import random
import shlex
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.rig import (
    against_bare_python,
    cpu_seconds,
    fill_with_memories,
    folder_bytes,
    machine_with_project,
    peak_megabytes,
    seconds,
    sentence,
    wait_for_workers,
)
from gitmem.demo.machine import Machine

TURNS_MEASURED = 8  # enough for a part of the note to fill up


# Requests as a developer makes them. The last states a rule, so that one turn in five makes a memory.
REQUESTS = (
    "The staging deploy fails on the environment variables. Can you find out why?",
    "Add logging to the agent's chat endpoint, so that we can see slow requests.",
    "Why is the end-to-end test for the login page so flaky?",
    "Update the README to describe how the app is built and released.",
    "Always run the linter before you commit in this repo.",
)
REPLY = (
    "I read the configuration and the code that uses it. The value was loaded before the defaults were applied, "
    "so I moved the call and added a test for that case. The tests pass now."
)


def add_remote(machine: Machine) -> Path:
    remote = machine.folder / "remote.git"
    machine.git(machine.folder, "init", "--bare", remote)
    machine.gitmem("init", "--remote", remote).check_returncode()
    return remote


def ordinary_turn(chats: Path) -> None:
    """The CPU time of all processes in a turn, and of single hooks, in runs of `python -c pass`."""
    with machine_with_project() as (machine, project):
        add_remote(machine)
        transcripts = sorted(chats.resolve().glob("*.jsonl"))
        machine.gitmem("import", *transcripts, cwd=project).check_returncode()
        editor = machine.chat(project)
        editor.transcript = transcript = machine.folder / f"{editor.chat}.jsonl"
        editor.turn("Hello.")  # the first turn of a chat also sends the rules

        def bare_python() -> None:
            subprocess.run([sys.executable, "-c", "pass"], env=machine.environment, check=True)

        parts: dict[str, list[float]] = defaultdict(list)
        for request in REQUESTS * 2:
            append_turn(transcript, request, REPLY)
            for name, work in (
                ("bare", bare_python),
                ("prompt", partial(editor.prompt, request)),
                ("bare", bare_python),
                ("reply", partial(editor.send, "afterAgentResponse", text=REPLY)),
                ("bare", bare_python),
                ("stop", partial(editor.send, "stop", status="completed")),
            ):
                parts[name].append(cpu_seconds(machine, work))
        bare = statistics.median(parts.pop("bare"))
        turn = statistics.median(map(sum, zip(*parts.values(), strict=True)))
        print(f"{len(transcripts)} chats stored; python -c pass takes {bare * 1000:.1f} ms of CPU")
        print(f"one turn, with its worker and sync: {turn / bare:.1f} times that (target 25)")
        print(f"capture hook: {statistics.median(parts['reply']) / bare:.2f} times (target 1.0)")
        print(f"prompt hook: {statistics.median(parts['prompt']) / bare:.2f} times (target 4)")


def stop_hook() -> None:
    """How long the editor waits for a hook that starts the worker."""
    with machine_with_project() as (machine, project):
        payload = json.dumps({"conversation_id": "a", "workspace_roots": [str(project)]}).encode()
        command = shlex.split(machine.chat(project).commands("stop")[0])
        took, ratio = against_bare_python(machine, command, payload, 20, between=machine.settle)
        print(f"stop hook: {took * 1000:.1f} ms, {ratio:.2f} times python -c pass (target 3)")


def rules_delay(machine: Machine, project: Path, number: int) -> float:
    """Returns the seconds from the end of a turn until its rule is in the rules file."""
    editor = machine.chat(project)
    editor.prompt(f"Always keep the report{number} job on queue{number}.")
    editor.send("afterAgentResponse", text="Understood.")
    machine.settle()

    def until_current() -> None:
        editor.send("stop", status="completed")
        while f"report{number}" not in machine.rules(project):
            time.sleep(0.01)

    took = seconds(until_current)
    machine.settle()
    return took


def distilling() -> None:
    """How the delay of the rules and the cost of a distill grow with the number of memories."""
    medians = []
    for count in (1_000, 10_000):
        with machine_with_project() as (machine, project):
            fill_with_memories(machine, project, count)
            delay = statistics.median(rules_delay(machine, project, number) for number in range(5))
            runs = []
            for number in range(5):
                machine.chat(project).prompt(
                    f"We decided to store audit{number} in bucket{number}, because of cost."
                )
                runs.append(peak_megabytes(machine, project, "distill"))
            medians.append(statistics.median(took for took, _ in runs))
            peak = max(megabytes for _, megabytes in runs)
            print(f"{count:,} memories: rules current {delay:.2f} s after stop")
            print(f"{count:,} memories: distill {medians[-1]:.2f} s, {peak:.0f} MB")
    print(f"distill at 10,000 against 1,000: {medians[1] / medians[0]:.2f} times (target 2)")


def append_turn(transcript: Path, prompt: str, reply: str) -> None:
    with transcript.open("a", encoding="utf-8") as file:
        for role, text in (("user", f"<user_query>\n{prompt}\n</user_query>"), ("assistant", reply)):
            print(
                json.dumps({"role": role, "message": {"content": [{"type": "text", "text": text}]}}),
                file=file,
            )


def long_chat() -> None:
    """How the cost of one more turn grows with the length of the chat."""
    rng, costs = random.Random(1), []
    for length in (100, 1_000):
        with machine_with_project() as (machine, project):
            remote = add_remote(machine)
            editor = machine.chat(project)
            editor.transcript = transcript = machine.folder / f"{editor.chat}.jsonl"
            for _ in range(length):
                append_turn(transcript, sentence(rng, 25), " ".join(sentence(rng, 15) for _ in range(40)))
            wait_for_workers(machine)
            used = os.times().children_user + os.times().children_system
            _, peak = peak_megabytes(machine, project, "import", str(transcript))
            used = os.times().children_user + os.times().children_system - used
            print(
                f"{length:,} turns, {transcript.stat().st_size / 1e6:.1f} MB: import {used:.1f} s CPU, {peak:.0f} MB"
            )
            wait_for_workers(machine)
            before, times = (folder_bytes(machine.home.repository), folder_bytes(remote)), []
            for _ in range(TURNS_MEASURED):
                prompt, reply = sentence(rng, 25), " ".join(sentence(rng, 15) for _ in range(40))
                append_turn(transcript, prompt, reply)
                times.append(cpu_seconds(machine, partial(editor.turn, prompt, reply)))
            stored, pushed = (
                folder_bytes(machine.home.repository) - before[0],
                folder_bytes(remote) - before[1],
            )
            costs.append((statistics.median(times), stored / TURNS_MEASURED, pushed / TURNS_MEASURED))
            print("  one more turn: {:.2f} s of CPU, {:,.0f} bytes stored, {:,.0f} pushed".format(*costs[-1]))
    ratios = (long / short for short, long in zip(*costs, strict=True))
    print("1,000 turns against 100: CPU {:.2f}, stored {:.2f}, pushed {:.2f} (target 1)".format(*ratios))


if __name__ == "__main__":
    measures: dict[str, Callable[[], None]] = {
        "ordinary_turn": lambda: ordinary_turn(Path(sys.argv[1])),
        "stop_hook": stop_hook,
        "distilling": distilling,
        "long_chat": long_chat,
    }
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir() or not measures.keys() >= set(sys.argv[2:]):
        sys.exit(f"Give a folder of transcripts, and then any of: {', '.join(measures)}.")
    for chosen in sys.argv[2:] or measures:
        measures[chosen]()
