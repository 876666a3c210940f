"""Hook overhead, the delay until the rules file is current, and distilling as memory and chats grow."""

import json
import random
import shlex
import statistics
import time
from pathlib import Path

from benchmarks.rig import (
    against_bare_python,
    fill_with_memories,
    machine_with_project,
    peak_megabytes,
    seconds,
    sentence,
)
from gitmem.demo.machine import Machine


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
    rng, medians = random.Random(1), []
    for size in (20_000, 5_000_000):
        with machine_with_project() as (machine, project):
            editor = machine.chat(project)
            editor.transcript = transcript = machine.folder / f"{editor.chat}.jsonl"
            transcript.touch()
            while transcript.stat().st_size < size:
                append_turn(transcript, sentence(rng, 25), " ".join(sentence(rng, 15) for _ in range(40)))
            whole, peak = peak_megabytes(machine, project, "import", str(transcript))
            runs = []
            for number in range(5):
                append_turn(transcript, f"Carry on with part {number}.", "Done.")
                runs.append(seconds(lambda: (editor.send("stop"), machine.settle())))  # noqa: B023
            medians.append(statistics.median(runs))
            print(
                f"{size / 1e6:g} MB transcript: {whole:.2f} s, {peak:.0f} MB; one more turn {medians[-1]:.2f} s"
            )
    print(f"a turn after 5 MB against one after 0.02 MB: {medians[1] / medians[0]:.2f} times")


if __name__ == "__main__":
    hooks()
    distilling()
    long_chat()
