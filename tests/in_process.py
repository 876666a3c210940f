"""Runs gitmem's app on a real store in the test's own process, for the many edge cases.

test_hook.py and test_main_job.py cover the real hooks and workers that this leaves out.
"""

import json
import time

from gitmem.app.core import App
from gitmem.demo.editor import Editor
from gitmem.memory import lookup
from gitmem.store.store import Store
from gitmem.transfer.chats import sources
from gitmem.transfer.chats.run import import_transcript
from tests.machines import UserMachine


class SpoolingEditor(Editor):
    """A simulated Cursor that writes its events straight into the spool, as the hook would."""

    def __init__(self, rig, workspace, chat):
        super().__init__({}, workspace, chat)
        self.rig = rig
        self.sent = []

    def commands(self, event, tool=""):
        return [event]

    def run(self, event, payload):
        self.sent.append((event, payload))
        paused = ".paused" if (self.rig.home.state / "paused").exists() else ""
        (self.rig.home.spool / f"{time.time_ns():020d}-1.cursor.{event}{paused}").write_bytes(b"\0" + payload)
        time.sleep(0.001)
        return type("Done", (), {"stdout": json.dumps({})})


class Rig(UserMachine):
    """A machine whose store the test holds open, and on which `settle` does the worker's job."""

    def __init__(self, folder, remote="git@example.com:acme/shop.git"):
        super().__init__(folder)
        self.app = App(Store.create(self.home))
        self.store = self.app.store
        self.store.start_global_branch()
        self.cwd = self.checkout("code/shop", remote)

    @property
    def project(self):
        return self.app.projects.at(self.cwd)

    def chat(self, workspace=None, chat=""):
        return SpoolingEditor(self, workspace or self.cwd, chat)

    def settle(self):
        drain = self.app.drain()
        assert drain.failures == []
        self.app.refresh()

    def take_in(self, file):
        """Imports a transcript into the current project."""
        self.import_into(self.app.open_for_writing(self.project), file)
        self.app.refresh()

    def import_into(self, project, file):
        read, written = sources.read_file(file), sources.time_of(file)
        import_transcript(self.app.projects, [project], read, written)

    def note(self, chat, cwd=None):
        return self.store.catalog.note(self.app.projects.at(cwd or self.cwd).branch, chat)

    def entries(self, everything=False, cwd=None):
        return lookup.memories(self.store.catalog, self.app.projects.at(cwd or self.cwd), everything)

    def texts(self, cwd=None):
        return sorted(entry.text for entry in self.entries(cwd=cwd))

    def entry(self, word):
        (found,) = (entry for entry in self.entries(everything=True) if word in entry.text)
        return found
