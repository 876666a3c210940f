"""The command `demo`, which plays sample chats on two made-up machines."""

import json
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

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
    _heading("Three chats go through the editor's hooks")
    for turns in json.loads((files("gitmem.demo") / "chats.json").read_bytes()):
        editor = laptop.chat(shop)
        for turn in turns:
            say(f"  {paint(editor.chat[:8], 'yellow')} {turn['user']}")
            editor.turn(**turn)
        laptop.settle()
    _heading("The rules file, which every new chat is given: .cursor/rules/gitmem.mdc")
    say(laptop.rules(shop))
    _heading("Each thing learned is a commit")
    _run(laptop, shop, "log", "--oneline")
    _run(laptop, shop, "diff")
    _heading("That last one was a mistake, so undo it")
    _run(laptop, shop, "revert", "HEAD")
    laptop.settle()
    _heading("A second machine, where the project has another path and URL")
    there = desktop.checkout("src/webshop", "https://example.com/acme/shop")
    _run(desktop, there, "init", "--remote", str(remote), quiet=True)
    _run(desktop, there, "list")
    if desktop.rules(there) != laptop.rules(shop):
        raise GitmemError("The two machines' rules files differ, which is a bug in gitmem. Please report it.")
    say("", "Its rules file is the same as the first machine's, byte for byte.")


def _heading(text: str) -> None:
    say("", paint(f"== {text}", "bold"), "")


def _run(machine: Machine, folder: Path, *args: str, quiet: bool = False) -> None:
    if not quiet:
        say(paint(f"$ gitmem {' '.join(args)}", "cyan"))
        sys.stdout.flush()
    done = machine.gitmem(*args, cwd=folder, capture=quiet)
    if done.returncode:
        raise GitmemError(f"`gitmem {args[0]}` failed in the demo. {done.stderr or ''}")
