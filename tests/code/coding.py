"""A developer and their agent at work in a real checkout."""

from gitmem.memory import edits as editing
from tests.checkouts import git, put

ORDERS = """\
LIMIT = 20


class Cart:
    def total(self, items):
        amount = sum(item.price for item in items)
        return round(amount, 2)


def ship(order, carrier):
    label = carrier.label(order.address)
    return carrier.send(label, order.weight)
"""
RETRY = """\
def retry_webhook(event, attempts):
    for attempt in range(attempts):
        pause = 2**attempt + jitter(attempt)
        if deliver(event, timeout=pause):
            return True
    raise DeliveryFailed(event.id)
"""
FAILED = {"shell": "pytest", "output": "E   TimeoutError: delivery timed out\n1 failed", "exit": 1}
PASSED = {"shell": "pytest", "output": "12 passed", "exit": 0}


class Coder:
    def __init__(self, rig):
        self.rig = rig
        self.folder = rig.cwd
        self.git("checkout", "-B", "main")
        self.commit({"shop/orders.py": ORDERS})

    def git(self, *args):
        return git(self.folder, *args)

    def commit(self, files=None):
        for name, text in (files or {}).items():
            put(self.folder / name, text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "work")

    def edit(self, name, new, old=""):
        """Carried out, and as the editor reports it."""
        file = self.folder / name
        text = file.read_text() if file.exists() else ""
        put(file, text.replace(old, new) if old else text + new)
        return {"edit": name, "old": old, "new": new}

    def turn(self, prompt, reply="Done.", steps=()):
        chat = self.rig.chat()
        chat.turn(prompt, reply, list(steps))
        self.rig.settle()
        return self.rig.note(chat.chat).turns[-1]

    def fix(self, *edits):
        reply = "The root cause was that deliveries shared one socket. I fixed it by backing off between attempts."
        self.turn("The webhook test fails with a TimeoutError, fix it", reply, [FAILED, *edits, PASSED])
        return self.rig.entry("socket").id

    def remember(self, text, *files, kind="decision"):
        core = self.rig.app
        with core.changing():
            project = core.open_for_writing(self.rig.project)
            return editing.remember(core.store, project, text, kind, list(files)).id

    def status(self, memory, folder=None):
        """Checked against the rules file and the plain list, which must agree with it."""
        self.rig.app.refresh()
        (status,) = (e.status for e in self.rig.entries(everything=True, cwd=folder) if e.id == memory)
        assert (memory[:8] in self.rig.rules(folder or self.folder)) == (status == "active")
        assert any(entry.id == memory for entry in self.rig.entries(cwd=folder)) == (status == "active")
        return status
