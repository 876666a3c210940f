"""A small project with one failing check, and what the scripted model does to it in each editor."""

import json

from tests.real_editors.scripted_model import Call

CHECK = "sh check.sh"
SLOW = "sh -c 'for i in $(seq 1500); do [ -e done ] && break; sleep 0.2; done'"
FIXED = "total = round(sum(lines))\n"
REPLY = "Fixed: the total is now rounded once."


def add_check(checkout):
    (checkout / "check.sh").write_text(
        'grep -qs round cart.py || { echo "AssertionError: the total is 10.004"; exit 3; }\necho "1 passed"\n'
    )


def end_slow_command(checkout):
    (checkout / "done").touch()


def claude_fixes_it(checkout):
    run = Call("Bash", {"command": CHECK})
    return [run, Call("Write", {"file_path": str(checkout / "cart.py"), "content": FIXED}), run]


def codex_fixes_it():
    run = in_code_mode("exec_command", {"cmd": CHECK})
    return [
        run,
        in_code_mode("apply_patch", f"*** Begin Patch\n*** Add File: cart.py\n+{FIXED}*** End Patch"),
        run,
    ]


def in_code_mode(tool, arguments):
    return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")
