"""A store after years of use, against a new one: python -m benchmarks.years [--scale 0.1]"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.rig import seconds, sentence
from gitmem.app.core import App
from gitmem.demo.machine import Machine
from gitmem.model import KINDS, Memory, Note, Source, Step, Turn, digest, stamp
from gitmem.store import layout, packing, records
from gitmem.store.branch_files import Format, ProjectFile
from gitmem.store.store import Store

PROJECTS, CHATS, TURNS = 50, 10_000, 5  # a commit for each turn, and a memory for each chat
_START, _SPAN = datetime(2023, 1, 1, tzinfo=UTC), timedelta(days=3 * 365)
_COMMANDS = (["status"], ["log"], ["log", "-n", "20"], ["list"])


def _url(number: int) -> str:
    return f"git@example.com:acme/app{number}.git"


def _commits(chats: int) -> Iterator[bytes]:
    """For git fast-import. Chats fall on projects as words do in text: over a fifth on the first."""
    rng, started = random.Random(0), set()
    sentences = [sentence(rng, 15) for _ in range(20_000)]
    owners = [
        *range(PROJECTS),
        *rng.choices(range(PROJECTS), [1 / (n + 1) for n in range(PROJECTS)], k=chats),
    ]
    for number, owner in enumerate(owners[:chats]):
        alias = f"remote:example.com/acme/app{owner}"
        branch = f"{layout.PROJECT_PREFIX}app{owner}-{digest(alias, length=8)}"
        note = Note(f"chat-{number}", "cursor", title=sentence(rng, 6), summary=rng.choice(sentences))
        for at in range(TURNS):
            time = _START + _SPAN * (number / chats) + timedelta(minutes=at)
            steps = [
                Step("run", "pytest", rng.choice(sentences), "ok"),
                Step("say", " ".join(rng.sample(sentences, 4))),
            ]
            turn = Turn(
                f"{digest(note.chat, str(at), length=10)}-1",
                sentence(rng, 15),
                steps,
                stamp(time),
                "completed",
            )
            note.turns.append(turn)
            files = {layout.new_path(note): records.render(note)}
            subject, action = f"Note chat: {note.title}", "note"
            if at == 2:
                source = Source(
                    digest(note.chat), said=turn.said, chat=note.chat, turn=turn.key, quote=turn.prompt
                )
                memory = Memory(source.id, rng.choice(KINDS), turn.prompt, "rules", 0.8, sources=[source])
                files[layout.new_path(memory)] = records.render(memory)
                subject, action = f"Learn {memory.kind}: {memory.text}", "distill"
            if branch not in started:
                started.add(branch)
                files[layout.FORMAT_FILE] = Format().render()
                files[layout.PROJECT_FILE] = ProjectFile(f"app{owner}", [alias]).render()
            message = (
                f"{subject}\n\nAction: {action}\nChat: {note.chat}\nMachine: laptop\nTime: {turn.said}\n"
            )
            heading = f"commit refs/heads/{branch}\ncommitter gitmem <gitmem@localhost> {time.timestamp():.0f} +0000\n"
            yield heading.encode() + _data(message.encode())
            yield from (f"M 644 inline {path}\n".encode() + _data(content) for path, content in files.items())


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _fill(machine: Machine, chats: int) -> None:
    command = [
        "git",
        "--git-dir",
        str(machine.home.repository),
        "fast-import",
        "--quiet",
        "--active-branches=60",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=machine.environment) as importer:
        assert importer.stdin
        importer.stdin.writelines(_commits(chats))
    machine.git(
        machine.home.repository, "repack", "-adfqn", "--no-write-bitmap-index"
    )  # as git finds deltas itself


def _set_up(folder: Path, *init: str | Path) -> tuple[Machine, Path]:
    machine = Machine(folder)
    project = machine.checkout("app0", _url(0))
    machine.gitmem("init", *init).check_returncode()
    return machine, project


def _megabytes(folder: Path) -> float:
    sizes = (file.stat() for file in folder.rglob("*"))
    return sum(512 * getattr(size, "st_blocks", size.st_size // 512) for size in sizes) / 1e6


def _wait_for_upkeep(machine: Machine) -> None:
    subprocess.run(
        [sys.executable, "-m", "gitmem.worker", machine.home.path], env=machine.environment, check=True
    )
    with machine.home.lock("pack", wait=600):
        machine.settle()


def _time_commands(new: tuple[Machine, Path], old: tuple[Machine, Path], runs: int = 20) -> None:
    def timed(machine: Machine, folder: Path, *words: str) -> float:
        command = [sys.executable, *words]
        return seconds(
            lambda: subprocess.run(
                command, cwd=folder, env=machine.environment, capture_output=True, check=True
            )
        )

    for words in _COMMANDS:
        run = ("-P", "-m", "gitmem", *words)
        rows = [(timed(*new, "-c", "pass"), timed(*new, *run), timed(*old, *run)) for _ in range(runs)]
        bare, young, aged = map(min, zip(*rows, strict=True))  # other work on the machine only adds
        print(
            f"{' '.join(words)}: {young:.2f} s on a new store, {young / bare:.1f} times `python -c pass`; "
            f"after years, {aged / young:.2f} times that"
        )


def _time_packing(machine: Machine, folder: Path) -> None:
    """Real commits until there are enough loose objects, then the real worker."""
    app, repository, rng = App(Store(machine.home)), machine.home.repository, random.Random(1)
    project = app.projects.at(folder)
    assert project
    with app.changing():
        while not packing.is_due(repository):
            note = Note(digest(str(rng.random())), "cursor", title=sentence(rng, 6))
            note.turns = [Turn("a-1", sentence(rng, 15), said=stamp())]
            draft = project.draft(app.store)
            draft.put(note)
            draft.commit("Note chat", "note")
    before = len(list(packing.loose_objects(repository)))
    took = seconds(lambda: _wait_for_upkeep(machine))
    print(
        f"The worker packed {before} loose objects to {len(list(packing.loose_objects(repository)))} in {took:.1f} s"
    )


def _count_round_trips(machine: Machine, folder: Path) -> None:
    trace = machine.folder / "trace.json"
    machine.git(folder, "config", "--global", "trace2.eventTarget", trace)
    took = seconds(lambda: machine.gitmem("sync", cwd=folder).check_returncode())
    events = [json.loads(line) for line in trace.read_text().splitlines()]
    machine.git(folder, "config", "--global", "--unset", "trace2.eventTarget")
    served = [
        e["name"] for e in events if e["event"] == "cmd_name" and e["name"] in ("upload-pack", "receive-pack")
    ]
    print(f"A sync with nothing to do: {took:.2f} s, connections: {len(served)}")


def _time_second_machine(folder: Path, remote: Path) -> None:
    machine = Machine(folder)
    project = machine.checkout("app9", _url(9))
    clone = seconds(lambda: machine.git(folder, "clone", "--bare", "--no-local", remote, "clone.git"))
    took = seconds(lambda: machine.gitmem("init", "--remote", remote, cwd=project).check_returncode())
    print(
        f"A second machine: init took {took:.1f} s, {took / clone:.1f} times a plain clone; "
        f"{machine.rules(project).count(chr(10) + '- ')} items in its rules file, "
        f"{len(list(machine.home.cache.glob('index/*.db')))} of {PROJECTS} projects indexed"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    chats = int(CHATS * parser.parse_args().scale)
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-", ignore_cleanup_errors=True) as name:
        scratch, remote = Path(name), Path(name, "remote.git")
        new, old = _set_up(scratch / "new"), _set_up(scratch / "old")
        _fill(old[0], chats)
        for machine, project in (new, old):
            machine.gitmem("remember", "Use pnpm, never npm.", cwd=project).check_returncode()
            _wait_for_upkeep(machine)
        machine, project = old
        commits = machine.git(machine.home.repository, "rev-list", "--all", "--count")
        print(f"{PROJECTS} projects, {chats} chats, {commits} commits")
        _time_packing(machine, project)
        print(
            f"On disk: {_megabytes(machine.home.repository):.0f} MB of repository, "
            f"{_megabytes(machine.home.cache):.0f} MB of cache for the largest project"
        )
        _time_commands(new, old)
        machine.git(scratch, "clone", "--bare", machine.home.repository, remote)
        machine.gitmem("init", "--remote", remote).check_returncode()
        _count_round_trips(machine, project)
        _time_second_machine(scratch / "second", remote)


if __name__ == "__main__":
    main()
