"""Kills, full disks, power cuts and damaged files. benchmarks/faults.py has the long run."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.faults import Trial
from gitmem import health, worker
from gitmem.app import upkeep
from gitmem.app.core import App
from gitmem.capture import pause, set_aside, spool
from gitmem.errors import GitmemError
from gitmem.model import digest, stamp
from gitmem.redact import redact
from gitmem.repair.recover import recover
from gitmem.store import packing
from gitmem.store.store import Store
from tests.machines import made_up, objects, write_transcript

PNPM, TABS = "Always use pnpm, never npm.", "Always indent with tabs."
GARBAGE = [b"", b"\0" * 64, b'{"half": ', b"[1]", b'{"other": 1}']


def next_run(rig):
    """Opens the store anew, as the next process would find it."""
    recover(rig.home)
    rig.app = App(Store(rig.home))
    rig.store = rig.app.store
    rig.settle()
    rig.git(rig.home.repository, "fsck", "--strict")
    assert not spool.waiting(rig.home) and not set_aside.count(rig.home)


def overwrite(file, content=b""):
    file.chmod(0o600)
    file.write_bytes(content)


def object_file(rig, revision):
    name = rig.git(rig.home.repository, "rev-parse", revision)
    return rig.home.repository / "objects" / name[:2] / name[2:]


def run_worker(rig):
    subprocess.run([sys.executable, "-m", "gitmem.worker", rig.home.path], env=rig.environment, check=True)


def fail_for(rig, area, hours):
    health.report(rig.home, area, f"{rig.home.path} refused")
    file = rig.home.state / "problems" / f"{digest(area)}.json"
    since = stamp(datetime.now(UTC) - timedelta(hours=hours))
    file.write_text(json.dumps(json.loads(file.read_text()) | {"since": since}))


@pytest.mark.slow
def test_kills_and_a_full_disk_lose_and_double_nothing(tmp_path):
    trial = Trial(tmp_path / "home", tmp_path / "remote.git", seed=5)
    for _ in range(5):
        trial.chat()
        trial.kill("worker")
    if sys.platform != "win32":
        trial.chat()
        trial.work(largest_file=150)
        assert spool.waiting(trial.machine.home) and health.problems(trial.machine.home)
    trial.work()
    assert trial.faults() == []


@pytest.mark.parametrize("removed", range(6))
def test_a_kill_while_the_spool_is_emptied_doubles_nothing(rig, removed):
    editor = rig.chat()
    editor.turn(PNPM, steps=[{"shell": "pnpm test", "output": "ok", "exit": 0}])
    events = {event.path: event.path.read_bytes() for event in spool.waiting(rig.home)}
    rig.settle()
    heads = rig.heads()
    for path, content in list(events.items())[removed:]:
        path.write_bytes(content)
    for ledger in rig.home.state.glob("chats/*") if not removed else []:
        ledger.unlink()
    next_run(rig)
    assert rig.heads() == heads


def test_stale_locks_hold_nothing_up(rig, remote):
    rig.store.configure("remote", str(remote))
    rig.say(PNPM)
    rig.app.sync()
    refs = [file for file in rig.home.repository.glob("refs/**/*") if file.is_file()]
    for file in [
        *refs,
        rig.home.repository / "packed-refs",
        rig.home.state / "store",
        rig.home.state / "sync",
    ]:
        file.with_name(file.name + ".lock").write_text("12345")
    rig.say(TABS)
    assert rig.app.sync().pushed == {rig.project.branch}
    assert len(rig.texts()) == 2


@pytest.mark.parametrize("content", [b"", b"\0" * 90])
def test_objects_that_a_power_cut_left_empty_are_written_again(rig, content):
    rig.say(TABS)
    before = {entry.path for entry in packing.loose_objects(rig.home.repository)}
    branch, head = rig.project.branch, rig.store.repo.head(rig.project.branch)
    rig.chat().turn(PNPM)
    events = {event.path: event.path.read_bytes() for event in spool.waiting(rig.home)}
    rig.app.drain()
    rig.git(rig.home.repository, "update-ref", f"refs/heads/{branch}", head)
    for entry in packing.loose_objects(rig.home.repository):
        if entry.path not in before:
            overwrite(rig.home.repository / entry.path, content)
    for path, payload in events.items():
        path.write_bytes(payload)
    run_worker(rig)
    assert "pnpm" in rig.rules(rig.cwd) and not health.problems(rig.home)
    assert rig.git(rig.home.repository, "grep", "-l", "pnpm", branch)


@pytest.mark.slow_variants
@pytest.mark.parametrize("lost", ["", "^{tree}", ":chats", "~1", "ref"])
def test_a_branch_whose_objects_are_gone_is_rebuilt_and_then_made_whole_by_the_remote(rig, remote, lost):
    rig.store.configure("remote", str(remote))
    for said in ("Never use lodash.", TABS, PNPM):
        rig.say(said)
    other = rig.checkout("code/blog", "git@example.com:acme/blog.git")
    rig.say("Always write in French.", cwd=other)
    rig.app.sync()
    texts, branch = rig.texts(), rig.project.branch
    overwrite(
        rig.home.repository / "refs/heads" / branch if lost == "ref" else object_file(rig, branch + lost)
    )
    next_run(rig)
    assert rig.texts() == texts
    assert "was damaged on disk" in health.problems(rig.home)[0].message
    rig.app.sync()
    next_run(rig)
    assert rig.texts() == texts and rig.store.catalog.count_chats(branch) == 3


def test_a_missing_object_sets_no_event_aside(rig):
    rig.say(TABS)
    rig.say("Never use lodash.")
    file = object_file(rig, f"{rig.project.branch}:chats")
    file.chmod(0o600)
    file.unlink()
    rig.chat().turn(PNPM)
    run_worker(rig)
    assert all(word in rig.rules(rig.cwd) for word in ("tabs", "lodash", "pnpm"))
    next_run(rig)


@pytest.mark.parametrize("garbage", GARBAGE)
@pytest.mark.parametrize("spares_too", [False, True])
def test_capture_goes_on_with_every_state_file_and_cache_damaged(rig, remote, garbage, spares_too):
    for key, value in {"remote": str(remote), "ai.enabled": True, "local_only": ["~/secret"]}.items():
        rig.store.configure(key, value)
    for paused in (True, False):
        pause.set_paused(rig.home, paused)
    editor = rig.say(TABS)
    health.report(rig.home, "sync", "down")
    for name in ("sync.json", "model/usage.json"):
        (rig.home.state / name).touch()
    spares = rig.home.state.rglob("*.spare") if spares_too else []
    for file in [*rig.home.state.rglob("*.json"), *spares, *rig.home.cache.rglob("*.db")]:
        file.unlink()
        file.write_bytes(garbage)
    editor.turn(PNPM)
    next_run(rig)
    assert len(rig.note(editor.chat).turns) == 2 and "pnpm" in rig.rules(rig.cwd)
    assert rig.app.projects.privacy(rig.project) == ("local" if spares_too else "synced")


@pytest.mark.parametrize("pattern", ["checkouts.json", "checkouts.json*"])
def test_a_project_private_by_its_folder_stays_so_when_the_checkouts_are_damaged(rig, remote, pattern):
    rig.store.configure("remote", str(remote))
    rig.store.configure("local_only", [str(rig.cwd)])
    rig.say(PNPM)
    for file in rig.home.state.glob(pattern):
        file.write_text("{}")
    (rig.home.state / "workspaces.json").unlink()
    next_run(rig)
    rig.app.sync()
    assert b"pnpm" not in objects(remote)


def test_a_damaged_ledger_still_knows_the_chats_secrets(rig):
    secret = f"plum{made_up(3).lower()}47tree"  # nothing but its chat can tell that it is one
    assert secret in redact(f"Try {secret} again")
    editor = rig.say(f"DB_PASSWORD={secret}")
    for file in rig.home.state.glob("chats/*.json"):
        file.write_text("")
    rig.say(f"Try {secret} again", chat=editor.chat)
    assert len(rig.note(editor.chat).turns) == 2 and secret.encode() not in rig.every_byte()


@pytest.mark.parametrize("pattern", ["pauses.json*", "chats/*"])
def test_what_was_kept_out_stays_out_when_its_record_and_the_spare_are_damaged(rig, tmp_path, pattern):
    editor = rig.say(TABS, chat="talk")
    editor.transcript = write_transcript(tmp_path / "talk.jsonl", [TABS], ["The merger closes in May."])
    pause.set_paused(rig.home, True)
    editor.turn("The merger closes in May.")
    rig.settle()
    pause.set_paused(rig.home, False)
    for file in rig.home.state.glob(pattern):
        file.write_text("")
    editor.turn(PNPM)
    next_run(rig)
    assert "pnpm" in rig.rules(rig.cwd) and b"merger" not in rig.every_byte()
    if pattern == "chats/*":
        with pytest.raises(GitmemError, match="its transcript is not read"):
            rig.take_in(editor.transcript)
    else:
        assert pause.may_cover(pause.intervals(rig.home), "2020-01-01T00:00:00.000Z")


def test_processes_that_share_the_log_keep_it_bounded_and_its_lines_whole(rig):
    script = (
        "from gitmem import health, home; health.LOG_BYTES = 20_000; health.start_log(home.Home.from_environment())\n"
        "for n in range(100): health.log.info('begin %s end', 'word ' * 100)"
    )
    for process in [subprocess.Popen([sys.executable, "-c", script], env=rig.environment) for _ in range(3)]:
        assert process.wait() == 0
    logs = [file.read_text() for file in rig.home.log.parent.iterdir()]
    assert 0 < sum(map(len, logs)) < 45_000
    assert all(line.count("begin") == 1 and line.endswith("end") for log in logs for line in log.splitlines())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a file that never answers")
def test_a_worker_that_is_stuck_ends_itself(rig):
    os.mkfifo(rig.home.config)
    script = (
        "from gitmem import worker, home; worker.STUCK_SECONDS = 1; worker.main(home.Home.from_environment())"
    )
    subprocess.run([sys.executable, "-c", script], env=rig.environment, timeout=worker.STUCK_SECONDS)
    assert "stuck" in health.problems(rig.home)[0].message


def test_a_day_of_failed_syncs_is_one_line_in_the_rules_until_one_succeeds(rig, remote):
    rig.store.configure("remote", str(remote))
    rig.say(PNPM)
    healthy = rig.rules(rig.cwd)
    fail_for(rig, "sync", hours=23)
    rig.app.refresh()
    assert rig.rules(rig.cwd) == healthy
    fail_for(rig, "sync", hours=25)
    rig.app.refresh()
    (line,) = rig.rules(rig.cwd).removeprefix(healthy).strip().splitlines()
    assert "failed to sync" in line and "gitmem doctor" in line and str(rig.folder) not in line
    rig.app.sync()
    assert rig.rules(rig.cwd) == healthy


def test_the_line_appears_even_when_the_settings_are_what_is_broken(rig):
    rig.say(PNPM)
    healthy = rig.rules(rig.cwd)
    rig.home.config.write_text("ignore = [")
    fail_for(rig, "capture", hours=25)
    for _ in range(2):
        run_worker(rig)
    assert rig.rules(rig.cwd).removeprefix(healthy).count("failed to capture") == 1
    rig.home.config.unlink()
    run_worker(rig)
    assert rig.rules(rig.cwd) == healthy


def test_packing_needs_no_lock_and_keeps_a_commit_that_is_not_yet_published(rig, monkeypatch):
    monkeypatch.setattr(packing, "MOST_LOOSE", 2)
    rig.say(PNPM)
    repo, branch = rig.store.repo, rig.project.branch
    head = repo.head(branch)
    pending = repo.write([head], {"facts/port.md": b"The port is 8080.\n"}, "Add")
    old, fresh = (repo.path / "objects/pack" / name for name in ("tmp_pack_old", "tmp_pack_fresh"))
    old.touch(), fresh.touch(), os.utime(old, (1, 1))
    monkeypatch.setattr(type(rig.home), "lock", None)
    upkeep.keep_up(rig.app)
    assert not list(packing.loose_objects(repo.path)) and len(packing.packs(repo.path)) == 1
    assert fresh.exists() and not old.exists()
    repo.move(branch, head, pending)
    rig.git(repo.path, "fsck", "--strict")
    assert "The port is 8080." in rig.texts()


def test_the_worker_embeds_only_when_enough_is_waiting(rig, monkeypatch):
    def embedded():
        upkeep.keep_up(rig.app)
        index = rig.app.indexes.of(rig.project.branch)
        return index.use(lambda db: db.execute("SELECT count(*) FROM vectors").fetchone()[0])

    rig.say(PNPM)
    assert embedded() == 0
    monkeypatch.setattr(upkeep, "WORTH_EMBEDDING", 2)
    assert embedded() >= 2
