"""A worker that cannot load, and one that is killed."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from gitmem.background import start_worker
from gitmem.capture import spool
from gitmem.files import shipped
from gitmem.state import START_ERRORS
from tests.machines import made_up, write_transcript

pytestmark = pytest.mark.fresh_processes

_HOOK = "import sys;sys.path.append(sys.argv[1]);import gitmem_hook;gitmem_hook.main()"


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture
def prompt(rig, tmp_path):
    """Runs the prompt hook in a Python that has none of gitmem's libraries, as an upgrade leaves it."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    python = next((tmp_path / "bare").glob("*/python" + ".exe" * (sys.platform == "win32")))

    def run(host="cursor", python=python):
        command = [python, "-I", "-S", "-c", _HOOK, shipped("hooks"), rig.home.path, host, spool.PROMPT]
        payload = {"session_id": "new", "prompt": "Hello.", "hook_event_name": "UserPromptSubmit"}
        done = subprocess.run(
            command,
            input=json.dumps(payload).encode(),
            env=rig.environment,
            cwd=rig.folder,
            capture_output=True,
        )
        assert done.returncode == 0
        return json.loads(done.stdout)

    run("codex")
    until(lambda: START_ERRORS.path(rig.home).read_text())
    return run


def age_spool(rig):
    for event in spool.waiting(rig.home):
        name = event.path.name
        event.path.rename(event.path.with_name(f"{int(name[:20]) - 2 * 86_400 * 10**9:020d}{name[20:]}"))


def test_each_editor_is_told_once(prompt):
    assert "gitmem doctor" in prompt("cursor")["additional_context"]
    assert "gitmem doctor" in prompt("claude")["systemMessage"]
    assert (prompt("cursor"), prompt("claude")) == ({"continue": True}, {})


def test_after_a_repair_nothing_is_said_or_dropped(rig, prompt):
    rig.chat().turn("Always indent with tabs.")
    age_spool(rig)
    with rig.store.lock():  # so that the worker that this starts takes nothing
        assert prompt("claude", sys.executable) == {}
        assert any(b"tabs" in event.read()[1] for event in spool.waiting(rig.home))
    rig.settle()


@pytest.mark.parametrize("kept_out", ["", "paused", "ignored"])
def test_old_events_lose_their_words_and_come_back_from_the_transcript(rig, prompt, kept_out):
    secret = made_up(14)
    said = f"Always indent with tabs. DB_PASSWORD={secret}"
    transcript = write_transcript(rig.folder / "old.jsonl", (said, "Done."))
    if kept_out == "paused":
        rig.ok("pause")
    elif kept_out == "ignored":
        rig.store.configure("ignore", ["example.com/acme/*"])
    payload = {
        "conversation_id": "old",
        "workspace_roots": [str(rig.cwd)],
        "transcript_path": str(transcript),
    }
    rig.chat().run(spool.PROMPT, json.dumps(payload | {"prompt": said}).encode())
    age_spool(rig)
    until(lambda: prompt() and secret.encode() not in rig.every_byte())
    rig.settle()
    assert (b"indent with tabs" in rig.every_byte()) == (not kept_out)
    assert secret.encode() not in rig.every_byte()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for ssh is a shell script")
@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_git_and_ssh_end_with_the_worker(rig, ending):
    ssh, started = rig.folder / "ssh", rig.folder / "started"
    ssh.write_text(f"#!/bin/sh\ntrap '' TERM HUP\necho $$ > {started}\nexec sleep 100\n")
    ssh.chmod(0o700)
    (rig.folder / ".gitconfig").write_text(f"[core]\nsshCommand = {ssh}\n[ssh]\nvariant = simple\n")
    rig.store.configure("remote", "ssh://127.0.0.1/memory.git")
    start_worker(str(rig.home.path))
    hanging = psutil.Process(int(until(lambda: started.exists() and started.read_text())))
    worker = next(process for process in hanging.parents() if "gitmem.worker" in process.cmdline())
    family = worker.children(recursive=True)
    getattr(worker, ending)()

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert hanging in family and until(lambda: all(map(has_ended, family)))
