"""Hook overhead, the delay until the rules file is current, and distilling as memory and chats grow."""

import json
import random
import shlex
import statistics
import time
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


def hooks() -> None:
    with machine_with_project() as (machine, project):
        editor = machine.chat(project)
        payload = json.dumps(
            {"conversation_id": "a", "workspace_roots": [str(project)], "text": "Done."}
        ).encode()
        for event, runs, target in (("afterAgentResponse", 100, 1.1), ("stop", 20, 3)):
            command = shlex.split(editor.commands(event)[0])
            took, ratio = against_bare_python(machine, command, payload, runs, between=machine.settle)
            print(f"{event} hook: {took * 1000:.1f} ms, {ratio:.2f} times python -c pass (target {target})")


def rules_delay(machine: Machine, project: Path, number: int) -> float:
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
    rng, costs = random.Random(1), []
    for length in (100, 1_000):
        with machine_with_project() as (machine, project):
            remote = machine.folder / "remote.git"
            machine.git(machine.folder, "init", "--bare", remote)
            machine.gitmem("init", "--remote", remote).check_returncode()
            editor = machine.chat(project)
            editor.transcript = transcript = machine.folder / f"{editor.chat}.jsonl"
            for _ in range(length):
                append_turn(transcript, sentence(rng, 25), " ".join(sentence(rng, 15) for _ in range(40)))
            whole, peak = peak_megabytes(machine, project, "import", str(transcript))
            print(
                f"{length:,} turns, {transcript.stat().st_size / 1e6:.1f} MB: import {whole:.2f} s, {peak:.0f} MB"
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
    hooks()
    distilling()
    long_chat()
