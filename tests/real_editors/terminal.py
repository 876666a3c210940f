"""An interactive program in a tmux of its own, which a test types into and reads."""

import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager

from tests.real_editors.programs import Unavailable

PATIENCE_SECONDS = 120


@contextmanager
def terminal(command, cwd, environment):
    if not shutil.which("tmux", path=environment["PATH"]):
        raise Unavailable("tmux is not installed")
    # A socket's path must be short, which a test's own folder is not.
    with tempfile.TemporaryDirectory() as folder:
        opened = Terminal(f"{folder}/socket", environment | {"LANG": "C.UTF-8"})
        opened.tmux("new-session", "-d", "-x", "160", "-y", "80", "-c", cwd, *command)
        try:
            yield opened
        finally:
            opened.tmux("kill-server")


class Terminal:
    def __init__(self, socket, environment):
        self._socket, self._environment = socket, environment

    def tmux(self, *words):
        command = ["tmux", "-f", "/dev/null", "-S", self._socket, *words]
        return subprocess.run(command, env=self._environment, capture_output=True, encoding="utf-8")

    def screen(self):
        return self.tmux("capture-pane", "-p").stdout

    def wait_for(self, text):
        self.wait_until(lambda: text in self.screen(), repr(text))

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain for {what}:\n{self.screen()}"
            time.sleep(0.1)

    def press(self, *keys):
        """Keys that come close together would be taken for a paste, or for one escape sequence."""
        for key in keys:
            time.sleep(0.4)
            self.tmux("send-keys", key)

    def press_until(self, key, text):
        """Presses a key again if the program was too busy to take it."""
        for _ in range(PATIENCE_SECONDS // 10):
            self.press(key)
            deadline = time.monotonic() + 10
            while time.monotonic() < deadline:
                if text in self.screen():
                    return
                time.sleep(0.1)
        raise AssertionError(f"{key} never led to {text!r}:\n{self.screen()}")

    def submit(self, text):
        self.tmux("send-keys", "-l", text)
        self.wait_for(text[-40:])
        self.press("Enter")

    def leave(self, command):
        self.submit(command)
        self.wait_until(lambda: self.tmux("has-session").returncode != 0, "the program to end")
