"""A user's machine, with the ways that tests look at it."""

import contextlib
import json
import random
import string
import subprocess
from pathlib import Path

import psutil

from gitmem.demo.editor import Editor
from gitmem.demo.machine import Machine
from tests.fork_server import SERVER

DATA = Path(__file__).parent / "data"


class ForkingEditor(Editor):
    """A simulated Cursor whose hooks are real processes, and whose workers come from the fork server."""

    def run(self, command, payload):
        if SERVER.serves(self.environment):
            command = SERVER.with_forked_worker(command)
        return super().run(command, payload)


class UserMachine(Machine):
    """A simulated machine, with shorthands for running commands and reading their results."""

    cwd = None

    def gitmem(self, *args, cwd=None, capture=True):
        if capture and SERVER.serves(self.environment):
            return SERVER.run([str(word) for word in args], self.environment, cwd or self.folder)
        return super().gitmem(*args, cwd=cwd, capture=capture)

    def chat(self, workspace, chat=""):
        return ForkingEditor(self.environment, workspace, chat)

    def ok(self, *args, cwd=None):
        """Runs a command that must succeed, and returns its output."""
        done = self.gitmem(*args, cwd=cwd or self.cwd)
        assert done.returncode == 0, done.stderr + self.log()
        return done.stdout

    def fails(self, *args, cwd=None):
        """Runs a command that must be refused with a message, and returns that message."""
        done = self.gitmem(*args, cwd=cwd or self.cwd)
        assert done.returncode == 1, done.stdout + done.stderr + self.log()
        assert "Traceback" not in done.stderr
        return done.stderr

    def json(self, *args, cwd=None):
        return json.loads(self.ok(*args, "--json", cwd=cwd))

    def texts(self, *args, cwd=None):
        """Returns the wording of each memory that `gitmem list` shows."""
        return sorted(memory["text"] for memory in self.json("list", *args, cwd=cwd))

    def remember(self, text, *args, cwd=None):
        return self.json("remember", text, *args, cwd=cwd)["id"]

    def say(self, user, reply="Done.", steps=None, chat="", cwd=None):
        """Plays one turn of a chat, waits until it is stored, and returns the editor."""
        editor = self.chat(cwd or self.cwd, chat)
        editor.turn(user, reply, steps)
        self.settle()
        return editor

    def turns(self, chat, cwd=None):
        return self.json("show", chat, cwd=cwd)["turns"]

    def heads(self):
        return self.git(self.home.repository, "for-each-ref", "refs/heads")

    def log(self):
        return self.home.log.read_text() if self.home.log.exists() else ""

    def every_byte(self):
        """Returns all that gitmem holds on this machine, with git's objects unpacked."""
        found = objects(self.home.repository)
        for path in self.home.path.rglob("*"):
            with contextlib.suppress(OSError):  # a folder, or a file that an ending worker has removed
                found += bytes(path) + path.read_bytes()
        return found

    def stop_workers(self):
        """Kills the workers that this machine's hooks and commands started."""
        for process in psutil.process_iter(["cmdline"]):
            if (process.info["cmdline"] or [])[-2:] == ["gitmem.worker", str(self.home.path)]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
        for process in SERVER.children():
            with contextlib.suppress(psutil.Error):
                if process.cwd() == str(self.home.path):
                    process.kill()


def objects(repository):
    """Returns the content of every object in a repository, whether or not a branch leads to it."""
    command = ["git", "--git-dir", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def made_up(length, seed=0):
    """Returns seeded random letters and digits, from which tests build fake secrets."""
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def write_transcript(path, *turns):
    """Writes a Cursor transcript. A turn is a prompt, then what the agent said (text) or called (name, input)."""
    rows = []
    for prompt, *work in turns:
        rows.append(("user", {"type": "text", "text": f"<user_query>\n{prompt}\n</user_query>"}))
        for item in work:
            said = isinstance(item, str)
            block = (
                {"type": "text", "text": item}
                if said
                else {"type": "tool_use", "name": item[0], "input": item[1]}
            )
            rows.append(("assistant", block))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"role": r, "message": {"content": [b]}}) + "\n" for r, b in rows))
    return path
