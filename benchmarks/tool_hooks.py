"""The tool hooks against `python -c pass`: `python -m benchmarks.tool_hooks [MEMORIES]`.

Every memory is bound to one of 500 files or to a folder, and one in ten also warns against a command.
"""

import json
import random
import shlex
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.rig import VOCABULARY, against_bare_python, machine_with_project, sentence
from gitmem.app.core import App
from gitmem.demo.machine import Machine
from gitmem.editors.launch import hook_command
from gitmem.model import KINDS, Memory, Source, digest
from gitmem.store.store import Store

TARGET = 1.2
BOUND = [f"src/part{number % 25}/file{number}.py" for number in range(500)]
FREE = "tools/deep/down/free.py"
COMMIT = "git commit -m \"$(cat <<'EOF'\n" + "Drop npm install from the docs.\n" * 30 + 'EOF\n)"'
FAILURE = (
    "tests/test_a.py ....\n" * 40 + "E   KeyError: 'rate'\nFAILED tests/test_cart.py::test_total\n1 failed"
)
CODE = "def handle(error):\n    return None\n" * 1500


def fill(machine: Machine, folder: Path, count: int) -> None:
    for path in (*BOUND, FREE):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    app, rng = App(Store(machine.home)), random.Random(count)
    found = app.projects.at(folder)
    assert found
    project = app.open_for_writing(found)
    draft = project.draft(app.store)
    draft.put(Memory("0" * 12, "preference", "Use pnpm, not npm.", sources=[Source("0" * 12)]))
    for number in range(count):
        text = sentence(rng, 14) + (f" Never run `make {VOCABULARY[number]}`." if number % 10 == 0 else "")
        place = rng.choice(BOUND) if number % 20 else rng.choice(BOUND).rpartition("/")[0]
        source = Source(digest(str(number)), said="2026-01-01T09:00:00.000Z", paths=[place])
        draft.put(Memory(source.id, KINDS[number % 4], text, sources=[source]))
    with app.store.lock():
        draft.commit("Fill", "remember")
    app.write_rules()
    app.workspaces.add(project)
    start = time.process_time()
    app.write_rules()
    print(f"The rules and the table, made again: {time.process_time() - start:.2f} s of CPU time")


def calls(folder: Path) -> dict[str, tuple[str, str, dict[str, Any]]]:
    """Returns the editor, the event and the fields of each call to time."""

    def read(path: str) -> dict[str, Any]:
        return {"tool_name": "Read", "tool_input": {"file_path": str(folder / path)}, "tool_response": CODE}

    def run(command: str, output: str = "", tool: str = "Bash") -> dict[str, Any]:
        return {"tool_name": tool, "tool_input": {"command": command}, "tool_response": output}

    return {
        "Reading a file that has no memories": ("claude", "postToolUse", read(FREE)),
        "Reading again one that has": ("claude", "postToolUse", read(BOUND[0])),
        "The same in Cursor": ("cursor", "postToolUse", read(BOUND[0])),
        "The same with sed, in Codex": (
            "codex",
            "postToolUse",
            run(f"cd src && sed -n 1,99p {BOUND[0][4:]}", CODE),
        ),
        "Before a harmless command": ("claude", "preToolUse", run("make test | grep npm")),
        "After a commit whose message names a banned tool": ("claude", "postToolUse", run(COMMIT)),
        "After a failure that no chat has met": (
            "claude",
            "postToolUseFailure",
            run("pytest") | {"error": FAILURE},
        ),
        "After a mistake that was already warned of": ("cursor", "postToolUse", run("npm ci", tool="Shell")),
    }


def main(count: int) -> None:
    with machine_with_project() as (machine, folder):
        fill(machine, folder, count)

        def empty(*patterns: str) -> None:
            for file in [file for pattern in patterns for file in machine.home.path.glob(pattern)]:
                file.unlink()

        for label, (editor, event, fields) in calls(folder).items():
            common = {"session_id": editor, "cwd": str(folder), "workspace_roots": [str(folder)]}
            payload = json.dumps(common | {"hook_event_name": event[0].upper() + event[1:]} | fields).encode()
            line = hook_command(machine.home.path, editor, event)
            first, second = (machine.chat(folder).run(line, payload).stdout for _ in range(2))
            assert second == b"{}", second
            _, ratio = against_bare_python(machine, shlex.split(line), payload, 25, lambda: empty("spool/*"))
            print(f"{label}: {ratio:.2f} times python -c pass (target {TARGET})")
            if first != second:
                _, ratio = against_bare_python(
                    machine, shlex.split(line), payload, 5, lambda: empty("spool/*", "state/given/*")
                )
                print(f"  The first time, when it answers: {ratio:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
