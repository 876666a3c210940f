"""The command `demo`, which plays sample chats with closing lines, and syncs them to a second machine."""

import json
import re
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from gitmem.cli.output import paint, say
from gitmem.demo.machine import Machine
from gitmem.errors import GitmemError


def demo() -> None:
    """Watch gitmem work on a few sample chats. It needs no editor and touches nothing of yours.

    Example: gitmem demo
    """
    with tempfile.TemporaryDirectory(prefix="gitmem-demo-", ignore_cleanup_errors=True) as scratch:
        laptop, desktop = Machine(Path(scratch, "laptop")), Machine(Path(scratch, "desktop"))
        try:
            _play(laptop, desktop, Path(scratch, "memory.git"))
        finally:
            laptop.settle()
            desktop.settle()
    say("", "That was all in a temporary folder, now removed. To start for real: gitmem init")


def _play(laptop: Machine, desktop: Machine, remote: Path) -> None:
    laptop.git(laptop.folder, "init", "--bare", remote)
    shop = laptop.checkout("code/shop", "git@example.com:acme/shop.git")
    _run(laptop, shop, "init", "--remote", str(remote), quiet=True)
    for scene in json.loads((files("gitmem.demo") / "chats.json").read_bytes()):
        _heading(scene["heading"])
        _chat(laptop, shop, scene["turns"])
        for command in scene.get("then", []):
            say("")
            _run(laptop, shop, *command)
        laptop.settle()
    _heading("The next chat starts with these rules, which also ask for the lines")
    say(laptop.rules(shop))
    _heading("A second machine, where the project has another path and URL")
    there = desktop.checkout("src/webshop", "https://example.com/acme/shop")
    _run(desktop, there, "init", "--remote", str(remote), quiet=True)
    if desktop.rules(there) != laptop.rules(shop):
        raise GitmemError("The two machines' rules files differ, which is a bug in gitmem. Please report it.")
    say("Its rules file is the same as the first machine's, byte for byte.")


def _chat(machine: Machine, folder: Path, turns: list[dict[str, Any]]) -> None:
    """Play a chat through the real hooks."""
    editor = machine.chat(folder)
    for turn in turns:
        reply = with_ids(turn["reply"], machine, folder)
        say(f"{paint('You  ', 'yellow')}  {turn['user']}")
        for step in (step for step in turn.get("steps", []) if "shell" in step):
            printed = [f"$ {step['shell']}", *step["output"].split("\n")]
            say(*(paint(f"{'':<7}{line}", "dim") for line in printed))
        prose, *lines = filter(None, reply.split("\n"))
        say(f"{paint('Agent', 'cyan')}  {prose}", *(paint(f"{'':<7}{line}", "green") for line in lines))
        editor.turn(turn["user"], reply, turn.get("steps"))
    machine.settle()


def with_ids(reply: str, machine: Machine, folder: Path) -> str:
    """Replace each `$Word` in a sample reply with the id that the rules give that word's memory."""
    return re.sub(r"\$(\w+)", lambda named: _id_in(machine.rules(folder), named[1]), reply)


def _id_in(rules: str, word: str) -> str:
    found = re.search(rf"(?m)^- .*\b{word}\b.*\[(\w{{8}})\]$", rules)
    if not found:
        raise GitmemError(
            f"The demo's rules say nothing of {word}, which is a bug in gitmem. Please report it."
        )
    return found[1]


def _heading(text: str) -> None:
    say("", paint(f"== {text}", "bold"), "")


def _run(machine: Machine, folder: Path, *args: str, quiet: bool = False) -> None:
    if not quiet:
        say(paint(f"$ gitmem {' '.join(args)}", "cyan"))
        sys.stdout.flush()
    done = machine.gitmem(*args, cwd=folder, capture=quiet)
    if done.returncode:
        raise GitmemError(f"`gitmem {args[0]}` failed in the demo. {done.stderr or ''}")
