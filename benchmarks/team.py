"""Hooks and commands with 2,000 team files and 1,000 of the user's own memories: `python -m benchmarks.team`."""

import json
import os
import random
import shlex
import time
from functools import partial
from pathlib import Path

from benchmarks.rig import (
    against_bare_python,
    cpu_seconds,
    fill_with_memories,
    machine_with_project,
    sentence,
    wait_for_workers,
)
from gitmem.demo.machine import Machine
from gitmem.editors.rules_file import RULES_PATH
from gitmem.model import KINDS
from gitmem.team.folder import FOLDER

FILES, OWN = 2000, 1000


def write_files(project: Path, numbers: range) -> None:
    (project / FOLDER).mkdir(parents=True, exist_ok=True)
    for number in numbers:
        rng = random.Random(number)
        paths = f"paths: [src/part{number % 200}.py]\n" if number % 2 else ""
        errors = f"errors: ['{rng.getrandbits(32):08x}']\n" if KINDS[number % 4] == "lesson" else ""
        front = f"---\nkind: {KINDS[number % 4]}\ndate: 2026-06-01\n{paths}{errors}---\n\n"
        (project / FOLDER / f"t{rng.getrandbits(44):011x}.md").write_text(front + sentence(rng, 14))


def time_hooks(machine: Machine, project: Path, label: str) -> None:
    def quiet(as_new_chat: bool) -> None:
        (machine.home.state / "caught-up").touch()
        for file in (
            *machine.home.spool.iterdir(),
            *machine.home.state.glob("given/*" if as_new_chat else "none"),
        ):
            file.unlink()

    os.utime(project / RULES_PATH, (time.time() - 60,) * 2)
    prompt = {"prompt": f"Deploy the login page with {sentence(random.Random(7), 4)}"}
    read = {"tool_name": "Read", "tool_input": {"file_path": str(project / "README")}}
    failure = {"tool_name": "Shell", "error_message": "OSError: inotify watch limit reached"}
    for name, event, fields, as_new_chat in [
        ("first prompt", "beforeSubmitPrompt", prompt, True),
        ("later prompt", "beforeSubmitPrompt", prompt, False),
        ("file with no memory", "postToolUse", read, False),
        ("failed command", "postToolUseFailure", failure, False),
    ]:
        sent = {
            "hook_event_name": event,
            "conversation_id": "timed",
            "workspace_roots": [str(project)],
        } | fields
        command = shlex.split(machine.chat(project).commands(event)[0])
        took, ratio = against_bare_python(
            machine, command, json.dumps(sent).encode(), 20, partial(quiet, as_new_chat)
        )
        print(f"{label}, {name}: {took * 1000:.0f} ms, {ratio:.2f} times python -c pass")
    quiet(True)
    chat = machine.chat(project)
    for name in ("a chat's first turn", "a later turn"):
        print(f"{label}, {name}: {cpu_seconds(machine, partial(chat.turn, 'Hello.')):.2f} s of CPU")


def main() -> None:
    with machine_with_project() as (machine, project):
        for number in range(200):
            (project / "src").mkdir(exist_ok=True)
            (project / f"src/part{number}.py").touch()
        fill_with_memories(machine, project, OWN)
        machine.chat(project).turn("Hello.")
        wait_for_workers(machine)
        time_hooks(machine, project, "No team files")
        write_files(project, range(FILES))
        for words in (["team", "check"], ["team", "trust"], ["list"], ["status"]):
            used = cpu_seconds(machine, partial(machine.gitmem, *words, cwd=project))
            print(f"gitmem {' '.join(words)}: {used:.2f} s of CPU")
        time_hooks(machine, project, f"{FILES:,} team files")
        write_files(project, range(FILES, FILES + 20))
        start = time.perf_counter()
        machine.chat(project).prompt("Hello.")
        print(f"The first prompt after a pull of 20 more: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
