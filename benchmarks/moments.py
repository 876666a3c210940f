"""Whether files and commands get their memories, and no others: `python -m benchmarks.moments [--held-out]`.

Each case in moments.json saves one memory in a project of its own. It then sends the editors' hooks a tool call
that should bring the memory, and one that should not. The cases are model-written and model-labelled.
"""

import json
import shlex
import sys
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.rig import machine_with_project
from gitmem.demo.machine import Machine
from gitmem.editors.launch import hook_command

TAGS = {"file": b"<gitmem-files>", "command": b"<gitmem-warning>"}


def teach(machine: Machine, folder: Path, case: dict[str, Any]) -> None:
    if "remember" in case:
        place = ["--file", case["file"]] if "file" in case else []
        machine.gitmem("remember", case["remember"], *place, cwd=folder).check_returncode()
    elif "line" in case:
        said = case["line"].partition(": ")[2].partition(" [for ")[0]
        edits: list[Any] = [{"edit": case["edited"], "new": "x"}] if "edited" in case else []
        machine.chat(folder).turn(said, f"Done.\n\n{case['line']}", edits)
    else:
        failing, error, working = case["runs"]
        runs: list[Any] = [
            {"shell": failing, "output": error, "exit": 1},
            {"shell": working, "output": "ok", "exit": 0},
        ]
        machine.chat(folder).turn("Run the checks.", "They pass.", runs)
    machine.settle()


def tool_call(editor: str, folder: Path, action: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Returns the tool with which an editor does this, and its input."""
    ((verb, subject),) = action.items()
    if verb == "run":
        return "Shell" if editor == "cursor" else "Bash", {"command": subject}
    if editor != "codex":
        return "Read" if verb == "read" else "Write", {"file_path": str(folder / subject)}
    if verb == "read":
        return "Bash", {"command": f"cat {shlex.quote(subject)}"}
    return "apply_patch", {"command": f"*** Begin Patch\n*** Update File: {subject}\n*** End Patch"}


def is_given(machine: Machine, folder: Path, editor: str, moment: str, action: dict[str, str]) -> bool:
    tool, arguments = tool_call(editor, folder, action)
    event = "preToolUse" if moment == "command" and editor != "cursor" else "postToolUse"
    chat = {"session_id": str(uuid.uuid4()), "cwd": str(folder), "workspace_roots": [str(folder)]}
    call = {"hook_event_name": f"P{event[1:]}", "tool_name": tool, "tool_input": arguments}
    command = hook_command(machine.home.path, editor, event)
    reply = machine.chat(folder).run(command, json.dumps(chat | call).encode()).stdout
    for file in machine.home.spool.iterdir():  # so that no later worker learns from the call
        file.unlink()
    return TAGS[moment] in reply


def main(held_out: bool) -> None:
    data = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    right: Counter[tuple[str, str]] = Counter()
    tried: Counter[tuple[str, str]] = Counter()
    with machine_with_project() as (machine, _):
        for number, case in enumerate(each for each in data["cases"] if each["held_out"] == held_out):
            folder = machine.checkout(f"case{number}")
            for path in data["checkout"]:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(f"# {path}\n", encoding="utf-8")
            machine.git(folder, "add", ".")
            machine.git(folder, "commit", "-m", "Add files")
            teach(machine, folder, case)
            # Cursor has the memory from its rules file, and is rightly not given it at a file.
            editors = ["claude", "codex"] if case["moment"] == "file" else ["claude", "codex", "cursor"]
            for expected in case.keys() & {"given", "silent"}:
                answers = {
                    is_given(machine, folder, each, case["moment"], case[expected]) for each in editors
                }
                is_right = answers == {expected == "given"}
                tried[case["moment"], expected] += 1
                right[case["moment"], expected] += is_right
                if not is_right:
                    print(f"Not {expected}: {json.dumps(case, ensure_ascii=False)}")
    for (moment, expected), count in sorted(tried.items()):
        print(f"{moment}, {expected}: {right[moment, expected]} of {count}")


if __name__ == "__main__":
    main("--held-out" in sys.argv)
