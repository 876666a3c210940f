"""The record of what each chat was given: a file for each chat in state/given/, and a line for each delivery.

It holds ids, hashes and sizes, never words, so that forgetting or purging a text leaves no copy here. The tool hook
reads it, so `json` is loaded only to write.
"""

import os
import time

from gitmem.editors.json_values import loads
from gitmem.rules.table import short_hash

TYPE_CHECKING = False  # importing `typing` would slow the hooks
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitmem.recall.workspace import Workspace

MOST_CHATS = 2000
MOST_DAYS = 180
MOST_BYTES = 64_000  # of one chat's file
# The moments at which something is given, in words.
MOMENTS = {
    "start": "at the chat's start",
    "prompt": "with a prompt",
    "rules": "with a tool call, as the rules had not surely arrived",
    "file": "when a file was read or edited",
    "command": "when a command was run",
    "failure": "when a command failed",
    "subagent": "at a subagent's start",
}
# In place of a moment: nothing was given, but what bears on a brief was noted for its subagent.
BRIEF = "brief"
_OPENINGS = ("start", "prompt", "rules", "subagent")  # the moments that bring the rules


class Delivery:
    """One line of the record: a chat's opening, a later hook that gave it something, or a compaction."""

    def __init__(self, line: bytes = b"{}") -> None:
        try:
            fields = loads(line.decode())
        except (ValueError, RecursionError):
            fields = {}
        self.time: str = fields.get("time") or time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
        self.moment: str = fields.get("moment", "prompt")
        self.agent: str = fields.get("agent", "")  # a hash of the subagent's id, if it went to one
        self.heads: dict[str, str | None] = fields.get("heads", {})
        self.rules: list[str] = fields.get("rules", [])  # the memories in the rules, at an opening
        self.recalled: list[str] = fields.get("recalled", [])
        self.why: dict[str, str] = fields.get("why", {})  # for some of those, a fixed phrase
        self.characters: int = fields.get("characters", 0)  # all that the hook added
        self.rules_characters: int = fields.get("rules_characters", 0)  # the part of that which was rules
        self.file_characters: int = fields.get("file_characters", 0)  # of rules that the editor loaded itself
        self.reminded: bool = fields.get("reminded", False)  # of closing lines
        self.compacted: bool = fields.get("compacted", False)
        # The rules went by a channel that may drop them or, to a subagent, before its brief was known.
        self.unconfirmed: bool = fields.get("unconfirmed", False)
        # What else need not be given: the team's rules that the editor loads itself, other memories that warn of the
        # same command, or hashes of the files that were served.
        self.passed: list[str] = fields.get("passed", [])
        self.call: str = fields.get("call", "")  # a hash of the tool call that handed over a brief
        self.inherits: bool = fields.get("inherits", False)  # the subagent began with a copy of the chat
        self.writer: str = fields.get("writer", "")  # tells a hook its own line from another's

    def is_within(self, seconds: int) -> bool:
        """Whether it was made in the last so many seconds."""
        return self.time >= time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() - seconds))


class Offer:
    """A text that a hook is about to give, with the line that will record it."""

    def __init__(self, moment: str, text: str, ids: list[str], passed: "Sequence[str]" = ()) -> None:
        self.text = text
        self.delivery = delivery = Delivery()
        delivery.moment, delivery.recalled, delivery.passed = moment, ids, list(passed)
        delivery.characters = len(text)


class Context:
    """What the agent of a chat, or one of its subagents, has been given."""

    def __init__(self, home: str, chat: str, agent: str = "") -> None:
        self._home, self.chat, self.agent = home, chat, agent and short_hash(agent)
        self._read()

    @property
    def is_opened(self) -> bool:
        """Whether a hook has seen to the rules since the start or the last compaction."""
        return any(each.moment in _OPENINGS for each in self.recent)

    @property
    def awaits_rules(self) -> bool:
        """Whether its rules have gone only by channels that may drop them."""
        own = (each for each in self.recent if each.agent == self.agent and each.moment in _OPENINGS)
        openings = [each for each in own if each.rules_characters or each.writer]
        return bool(openings) and all(each.unconfirmed for each in openings)

    @property
    def memories(self) -> set[str]:
        """The ids of all that it has. Rules that the editor loads from a file outlast a compaction."""
        from_file = (name for each in self.past if each.file_characters for name in each.rules)
        loaded = (name for each in self.past if each.moment in _OPENINGS for name in each.passed)
        return {
            *from_file,
            *loaded,
            *(name for each in self.recent for name in (*each.rules, *each.recalled)),
        }

    @property
    def passed(self) -> set[str]:
        return {name for each in self.recent for name in each.passed}

    @property
    def warned(self) -> set[str]:
        """The ids of the memories that need no further warning."""
        warnings = (each for each in self.recent if each.moment == "command")
        return {name for each in warnings for name in (*each.recalled, *each.passed)}

    def add(self, offer: Offer, workspaces: "Sequence[Workspace]") -> bool:
        """Record an offer. Returns False if a hook that runs alongside has just given some of it."""
        now = offer.delivery
        now.agent, now.writer = self.agent, os.urandom(3).hex()
        now.heads = heads_of(workspaces)
        record(self._home, self.chat, now)
        self._read()
        return any(each.writer == now.writer for each in self.past)

    def _read(self) -> None:
        whole = deliveries(self._home, self.chat)
        self.past: list[Delivery] = []
        for at, each in enumerate(whole):
            if each.agent == self.agent:
                self.past += [earlier for earlier in whole[:at] if not earlier.agent] if each.inherits else []
                self.past.append(each)
        compacted = max((at for at, each in enumerate(self.past) if each.compacted), default=-1)
        self.recent = self.past[compacted + 1 :]


def heads_of(workspaces: "Sequence[Workspace]") -> dict[str, str | None]:
    """Return the commit of each memory branch from which these workspaces give memory."""
    return {branch: head for workspace in workspaces for branch, head in workspace.heads.items()}


def deliveries(home: str, chat: str, with_briefs: bool = False) -> list[Delivery]:
    """Return a chat's record, its subagents' included, oldest first.

    Tool calls run side by side, and their hooks take no lock. So of two lines that give the same at the same kind of
    moment, the later is void. Its hook reads the record again, and does not give it.
    """
    found = []
    claimed: dict[str, set[tuple[str, str]]] = {}  # by agent
    for each in map(Delivery, _lines(_file(home, chat))):
        if each.compacted:
            claimed.pop(each.agent, None)
        names = ([""] if each.moment in _OPENINGS else each.recalled) if each.writer else []
        claims, earlier = {(each.moment, name) for name in names}, claimed.setdefault(each.agent, set())
        if each.moment == BRIEF:
            found += [each] if with_briefs else []
        elif earlier.isdisjoint(claims):
            earlier |= claims
            found.append(each)
    return found


def chats(home: str) -> list[str]:
    """Return the chats that have a record. An id that is not a valid file name comes as its digest."""
    try:
        names = os.listdir(_folder(home))
    except FileNotFoundError:
        return []
    return sorted(name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl"))


def record(home: str, chat: str, delivery: Delivery) -> None:
    """Append a line in one write, so that hooks need no lock. A full file keeps its first line and later half."""
    import json

    os.makedirs(_folder(home), 0o700, exist_ok=True)
    path = _file(home, chat)
    line = json.dumps({name: value for name, value in vars(delivery).items() if value})
    with open(path, "ab", opener=_owner_only) as file:
        file.write(b"\n" + line.encode())  # the leading newline ends any line that was cut short
        size = file.tell()
    if size > MOST_BYTES:
        first, *later = _lines(path)
        temporary = f"{path}.{os.getpid()}"
        with open(temporary, "wb", opener=_owner_only) as file:
            file.write(b"\n".join([first, *later[len(later) // 2 :]]))
        os.replace(temporary, path)


def remove(home: str, chat: str) -> None:
    if os.path.exists(_file(home, chat)):
        os.unlink(_file(home, chat))


def prune(home: str) -> None:
    """Delete the records that are too old, and the oldest when there are too many."""
    try:
        with os.scandir(_folder(home)) as entries:
            files = sorted(((entry.stat().st_mtime, entry.path) for entry in entries), reverse=True)
        for rank, (changed, path) in enumerate(files):
            if rank >= MOST_CHATS or time.time() - changed > MOST_DAYS * 86400:
                os.unlink(path)
    except FileNotFoundError:  # nothing yet, or a hook is shortening a record
        pass


def _lines(path: str) -> list[bytes]:
    try:
        with open(path, "rb") as file:
            return [line for line in file.read().split(b"\n") if line.endswith(b"}")]
    except FileNotFoundError:
        return []


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _folder(home: str) -> str:
    """`state.GIVEN`, which is named again since that module is slow to load."""
    return os.path.join(home, "state", "given")


def _file(home: str, chat: str) -> str:
    if not (len(chat) <= 64 and chat.isascii() and chat.replace("-", "").replace("_", "").isalnum()):
        import hashlib

        chat = hashlib.sha256(chat.encode(errors="replace")).hexdigest()[:32]
    return os.path.join(_folder(home), chat + ".jsonl")
