"""Kill gitmem at random points and fill its disk, then check that nothing was lost or doubled.

python -m benchmarks.faults [--kills N] [--fills N] [--seed N] [--small-disk FOLDER]
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.rig import VOCABULARY
from gitmem import health
from gitmem.app.core import App
from gitmem.capture import set_aside, spool
from gitmem.demo.editor import Editor
from gitmem.demo.machine import Machine
from gitmem.rules import render
from gitmem.store.store import Store

# It says when its imports are done, so that kills fall in the work. It packs early, so that some fall in that.
_VICTIM = """
import sys
import git, gitmem.capture.drain, gitmem.cli.edit, gitmem.cli.sync, gitmem.index.indexes, gitmem.sync.sync
from gitmem import home, worker
from gitmem.cli import main
from gitmem.store import packing
packing.MOST_LOOSE, packing.MOST_PACKS, worker.SECONDS_BETWEEN_SYNCS = 15, 2, 0
if limit := int(sys.argv.pop(1)):
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
print(flush=True)
main.main() if sys.argv[1:] else worker.main(home.Home.from_environment())
"""


class _Spooler(Editor):
    """Leaves events as the hook does, but starts no worker of its own."""

    def __init__(self, machine: Machine, workspace: Path) -> None:
        super().__init__({}, workspace)
        self.said: list[str] = []
        self._spool = machine.home.spool

    def commands(self, event: str, tool: str = "") -> list[str]:
        return [event]

    def run(self, command: str, payload: bytes) -> "subprocess.CompletedProcess[bytes]":
        (self._spool / f"{time.time_ns():020d}-1.cursor.{command}").write_bytes(b"\0" + payload)
        time.sleep(0.001)
        return subprocess.CompletedProcess(command, 0, json.dumps({}).encode())


class Trial:
    """A machine with a remote, and all that it has acknowledged."""

    def __init__(self, folder: Path, remote: Path, seed: int) -> None:
        self.machine, self.remote, self.rng = Machine(folder), remote, random.Random(seed)
        self.machine.git(folder, "init", "--bare", remote)
        self.project = self.machine.checkout("shop", "git@example.com:acme/shop.git")
        self.machine.gitmem("init", "--remote", remote, cwd=self.project).check_returncode()
        self.longest_survivor = 0.0
        self._chats: list[_Spooler] = []
        self._remembered: dict[str, bool] = {}  # whether the command ended well
        self._words = iter(dict.fromkeys(VOCABULARY))
        self._seconds: dict[str, float] = {}

    def chat(self) -> None:
        """A turn in each of the two latest chats. Each states a rule and runs a command."""
        if len(self._chats) < 2 or self.rng.random() < 0.2:
            self._chats.append(_Spooler(self.machine, self.project))
        for editor in self._chats[-2:]:
            word = next(self._words)
            editor.said.append(word)
            step = {"shell": f"make {word}", "output": "ok", "exit": 0}
            editor.turn(f"Always run {word} before {next(self._words)}.", f"Ran {word}.", [step])

    def kill(self, kind: str) -> bool:
        """False if it ended first. The first run of each kind is only timed."""
        text = f"{next(self._words)} {next(self._words)} {next(self._words)}"
        process = self._start({"worker": [], "remember": [kind, text]}.get(kind, [kind]))
        started = time.perf_counter()
        try:
            process.wait(self.rng.uniform(0, self._seconds[kind]) if kind in self._seconds else 120)
            self._seconds[kind] = max(time.perf_counter() - started, 0.8 * self._seconds.get(kind, 0))
            killed = False
        except (subprocess.TimeoutExpired, psutil.TimeoutExpired):
            killed = _kill(process, with_children=self.rng.random() < 0.5)
            self._seconds[kind] *= 1.02  # the work grows
        if kind == "remember":
            self._remembered[text] = not killed and process.wait() == 0
        self._wait_for_survivors()
        return killed

    def work(self, largest_file: int = 0) -> None:
        """The worker, as the next hook would start it."""
        self._start([], largest_file).wait(120)
        self._wait_for_survivors()

    def work_on_full_disk(self, is_small: bool) -> bool:
        """True if the worker ran out of room."""
        ballast = self.machine.folder / "ballast"
        if is_small:
            ballast.write_bytes(
                bytes(max(shutil.disk_usage(ballast.parent).free - self.rng.randrange(300_000), 0))
            )
        self.work(0 if is_small else int(2 ** self.rng.uniform(5, 17)))
        ballast.unlink(missing_ok=True)
        return bool(health.problems(self.machine.home) or spool.waiting(self.machine.home))

    def faults(self) -> list[str]:
        machine, home = self.machine, self.machine.home
        app = App(Store(home))
        project = app.projects.at(self.project)
        assert project
        found = [problem.message for problem in health.problems(home)]
        found += ["events are waiting or set aside"] if spool.waiting(home) or set_aside.count(home) else []
        entries = app.store.catalog.entries(project.branch)
        said = Counter(word for entry in entries for word in entry.text.rstrip(".").split() * entry.strength)
        for editor in self._chats:
            note = app.store.catalog.note(project.branch, editor.chat)
            stored = [[step.text for step in turn.steps] for turn in note.turns] if note else []
            if stored != [[f"make {word}", f"Ran {word}."] for word in editor.said]:
                found.append(f"chat {editor.chat} said {editor.said} and holds {stored}")
            found += [
                f"the rule on {word} is held {said[word]} times" for word in editor.said if said[word] != 1
            ]
        for text, acknowledged in self._remembered.items():
            if not acknowledged <= (held := sum(entry.text == text for entry in entries)) <= 1:
                found.append(f"{text!r} is held {held} times")
        for repository in (home.repository, self.remote):
            try:
                machine.git(repository, "fsck", "--strict", "--no-dangling")
            except RuntimeError as complaint:
                found.append(str(complaint))
        if len({machine.git(at, "for-each-ref", "refs/heads") for at in (home.repository, self.remote)}) > 1:
            found.append("the remote is behind")
        if machine.rules(self.project) != render.render(app.store.catalog, project, app.store.config).text:
            found.append("the rules file is out of date")
        return found + machine.git(self.project, "status", "--short").splitlines()

    def _start(self, arguments: list[str], largest_file: int = 0) -> psutil.Popen:
        if not arguments:
            (self.machine.home.state / "working").touch()
        process = psutil.Popen(
            [sys.executable, "-B", "-P", "-c", _VICTIM, str(largest_file), *arguments],
            cwd=self.project,
            env=self.machine.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        process.stdout.readline()
        return process

    def _wait_for_survivors(self) -> None:
        """Every process that this machine starts works in one of its folders."""
        started = time.monotonic()
        while any(map(self._is_ours, psutil.process_iter())):
            if time.monotonic() - started > 60:
                raise TimeoutError("A process outlived its work by a minute")
            time.sleep(0.05)
        self.longest_survivor = max(self.longest_survivor, time.monotonic() - started)

    def _is_ours(self, process: psutil.Process) -> bool:
        try:
            folder = Path(process.cwd())
            return folder.is_relative_to(self.machine.folder) or folder.is_relative_to(self.remote)
        except (psutil.Error, OSError):
            return False


def _kill(process: psutil.Popen, with_children: bool) -> bool:
    """The remote's own git is spared, as it would be on another machine."""
    doomed: list[psutil.Process] = [process]
    with suppress(psutil.Error):
        for child in process.children(recursive=True) if with_children else []:
            if Path(child.cwd()).name != "remote.git" and "receive-pack" not in " ".join(child.cmdline()):
                doomed.append(child)
    for each in doomed:
        with suppress(psutil.Error):
            each.kill()
    return bool(process.wait() != 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--fills", type=int, default=0 if os.name == "nt" else 30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--small-disk", help="An empty disk of about 20 MB to fill. Else files are limited in size."
    )
    options = parser.parse_args()
    faults: list[str] = []

    def recover_and_check(trial: Trial) -> None:
        trial.work()
        new = [fault for fault in trial.faults() if fault not in faults]
        faults.extend(new)
        print(*(f"FAULT: {fault}\n" for fault in new), sep="", end="", flush=True)

    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as scratch:
        trial = Trial(Path(scratch, "killed"), Path(scratch, "remote.git").resolve(), options.seed)
        kills: Counter[str] = Counter()
        while kills["worker"] < options.kills:
            if len(spool.waiting(trial.machine.home)) < 20:
                trial.chat()
            kind = trial.rng.choices(["worker", "distill", "sync", "remember"], [17, 1, 1, 1])[0]
            kills[kind] += trial.kill(kind)
            if trial.rng.random() < 0.2:  # else the recovery is itself killed
                recover_and_check(trial)
        recover_and_check(trial)
        print(f"Kills: {dict(kills)}. The last process ended {trial.longest_survivor:.1f} s later at most.")
        with tempfile.TemporaryDirectory(dir=options.small_disk or scratch) as small:
            trial = Trial(Path(small), Path(scratch, "second", "remote.git").resolve(), options.seed)
            stopped = 0
            for _ in range(options.fills):
                trial.chat()
                stopped += trial.work_on_full_disk(bool(options.small_disk))
                recover_and_check(trial)
        print(f"Full disk: {options.fills} runs, of which {stopped} ran out of room.")
    print(f"Faults after the next run: {len(faults)}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
