"""Every file and folder under state/, which holds what only this machine needs to know.

Each is named here once, with its type. The hooks import this module, so at the top it imports nothing but `os`.
The scripts in hooks/ repeat a few names, since they must work even when gitmem cannot be imported. The lock files
are described at `Home.lock`.
"""

from __future__ import annotations

import os

from gitmem.errors import GitmemError

TYPE_CHECKING = False  # importing `typing` would slow every hook
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path
    from typing import Any

    from gitmem.home import Home


class DamagedState(GitmemError):
    """A file that guards privacy cannot be read, and neither can its spare copy."""


class StatePath:
    """A file or folder under state/, in a format that only its user knows."""

    def __init__(self, name: str) -> None:
        self.name = name

    def path(self, home: Home) -> Path:
        return home.state / self.name

    def path_in(self, home: str) -> str:
        """Return the path as text, for the hooks, which avoid `pathlib`."""
        return os.path.join(home, "state", self.name)

    def exists(self, home: Home) -> bool:
        return self.path(home).exists()

    def modified(self, home: Home) -> float:
        """Return when it was last touched, in seconds since 1970, or 0 if it does not exist."""
        try:
            return self.path(home).stat().st_mtime
        except FileNotFoundError:
            return 0


class Marker(StatePath):
    """An empty file. All that it says is that it exists, and when it was last touched."""

    def touch(self, home: Home) -> None:
        self.path(home).touch()

    def remove(self, home: Home) -> None:
        self.path(home).unlink(missing_ok=True)


class MarkerFamily:
    """Markers named `prefix.part.part`. A full disk may take an empty file, so the name carries the data."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def marker(self, *parts: str) -> Marker:
        return Marker(".".join((self.prefix, *parts)))

    def existing(self, home: Home) -> list[Marker]:
        return [Marker(path.name) for path in home.state.glob(f"{self.prefix}.*")]


class JsonFile(StatePath):
    """A JSON object that is replaced whole.

    A damaged one reads as empty, unless it `guards_privacy`. Such a file says what must be kept out of memory or
    off a remote, so it has a checksum and a spare copy, and raises DamagedState when both are damaged.
    """

    def __init__(
        self,
        name: str,
        *,
        guards_privacy: bool = False,
        is_valid: Callable[[dict[str, Any]], bool] = lambda content: True,
    ) -> None:
        super().__init__(name)
        self.guards_privacy = guards_privacy
        self._is_valid = is_valid

    def read(self, home: Home) -> dict[str, Any]:
        """Return the content, which is empty until the file has been written."""
        try:
            content = self._parse(self.path(home))
        except FileNotFoundError:
            return {}
        if content is None and self.guards_privacy:
            spare = self._spare(home)
            content = self._parse(spare) if spare.exists() else None
            if content is None:
                raise DamagedState(f"{self.path(home)} is damaged. Run `gitmem doctor --fix`.")
        return content or {}

    def write(self, home: Home, content: dict[str, Any]) -> None:
        import json

        from gitmem.files import write_atomically

        text = json.dumps(content | {"checksum": _checksum(content)} if self.guards_privacy else content)
        if self.guards_privacy:
            write_atomically(self._spare(home), text)
        write_atomically(self.path(home), text)

    def remove(self, home: Home) -> None:
        self.path(home).unlink(missing_ok=True)
        self._spare(home).unlink(missing_ok=True)

    def is_damaged(self, home: Home) -> bool:
        """Return whether the file itself is damaged, whatever the state of its spare copy."""
        try:
            return self._parse(self.path(home)) is None
        except FileNotFoundError:
            return False

    def _spare(self, home: Home) -> Path:
        path = self.path(home)
        return path.with_name(path.name + ".spare")

    def _parse(self, path: Path) -> dict[str, Any] | None:
        import json

        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            return None
        if not isinstance(content, dict):
            return None
        if self.guards_privacy and content.pop("checksum", None) != _checksum(content):
            return None
        return content if self._is_valid(content) else None


class JsonInRepository(JsonFile):
    """A JSON file kept inside memory.git instead, so that it survives the loss of state/ and config.toml."""

    def path(self, home: Home) -> Path:
        return home.repository / self.name


class JsonFolder(StatePath):
    """A folder with one JSON file for each key. A file is named by a hash, so a key may be any text."""

    def __init__(self, name: str, *, hash_length: int = 20, guards_privacy: bool = False) -> None:
        super().__init__(name)
        self._hash_length = hash_length
        self._guards_privacy = guards_privacy

    def file(self, key: str) -> JsonFile:
        from gitmem.model import digest

        return self._named(f"{digest(key, length=self._hash_length)}.json")

    def existing(self, home: Home) -> list[JsonFile]:
        return [self._named(path.name) for path in self.path(home).glob("*.json")]

    def _named(self, name: str) -> JsonFile:
        return JsonFile(f"{self.name}/{name}", guards_privacy=self._guards_privacy)


# Installation
LAUNCH = JsonFile("launch.json")  # how the editors' plugin starts this installation's hook
UNINSTALLED = Marker("uninstalled")  # after `gitmem uninstall`: write no rules and answer no prompts

# The worker
WORKING = Marker("working")  # a worker was asked for, and has not finished
SYNCING = Marker("syncing")  # a sync was asked for, and has not finished
WORK_MARKERS = (WORKING, SYNCING)  # while one exists, a worker has work to do
CAUGHT_UP = Marker("caught-up")  # when a worker last finished its work
SWEPT = Marker("swept")  # when leftover files were last deleted
START_ERRORS = StatePath("start-errors")  # what a worker printed before it had loaded
START_ERRORS_TOLD = MarkerFamily("start-errors-told")  # .EDITOR: when its user was last warned of those

# Health
PROBLEMS = JsonFolder("problems", hash_length=12)  # a standing failure, by area
UNRECORDED = MarkerFamily("unrecorded")  # .AREA: a failure whose message did not fit on the disk
HOOK_FAILED = MarkerFamily("hook-failed")  # .EVENT.CAUSE: a hook could not store its event
CAPTURED = Marker("captured")  # when a turn was last stored

# Capture
PAUSED = JsonFile("paused", guards_privacy=True)  # exists while capture is paused, and says since when
PAUSES = JsonFile("pauses.json", guards_privacy=True)  # the start and end of each earlier pause
LEDGERS = JsonFolder("chats", guards_privacy=True)  # a Ledger, by chat
# For each of the latest turns: its editor, model and time, and whether it had closing lines.
LINE_COUNTS = JsonFile(
    "line-counts.json",
    is_valid=lambda content: all(
        isinstance(row, list) and list(map(type, row)) == [str, str, str, bool] for row in content.values()
    ),
)
SECRETS = StatePath("secrets.db")  # SQLite: fingerprints of the secrets seen on this machine
SIGHTINGS = StatePath("sightings")  # a folder: for each spooled prompt, the repository that it was typed in
SET_ASIDE = StatePath("set-aside")  # a folder: redacted copies of events that could not be read

# Projects
CHECKOUTS = JsonFile("checkouts.json", guards_privacy=True)  # each checkout seen, with every name it has had
CHECKOUTS_COPY = JsonInRepository("checkouts.json", guards_privacy=True)
PRIVACY_SETTINGS_COPY = JsonInRepository("privacy.json")  # the settings that keep memory off a remote
WRITTEN = StatePath("written")  # a folder: for each checkout, hashes of the chats and statements from it

# Rules and recall
RECHECKED = JsonFile(  # for each memory branch, the head last looked at and the memories that passed
    "rechecked.json", is_valid=lambda content: all(isinstance(each, list) for each in content.values())
)
WORKSPACES = JsonFile(  # each folder that has a rules file, with its memory branch
    "workspaces.json",
    is_valid=lambda content: all(isinstance(each, dict) and "branch" in each for each in content.values()),
)
GIVEN = StatePath("given")  # a folder: for each chat, the ids of what it was given
CHANNEL_CHECK = StatePath("channel-check")  # exists while Cursor's channels are being checked
CHANNELS = JsonFile("channels.json")  # what the last such check found

# Sync
LAST_SYNC = JsonFile("sync.json")  # when a sync last succeeded
ENCRYPTION = JsonFile("encryption.json")  # exists once any remote is encrypted, and lists those that are not
PURGES = JsonFile("purges.json", guards_privacy=True)  # a PurgeProgress

# The language model
MODEL_QUEUE = JsonFile("model/queue.json", is_valid=lambda content: isinstance(content.get("chats"), list))
MODEL_USAGE = JsonFile("model/usage.json", is_valid=lambda content: isinstance(content.get("calls"), int))
MODEL_READ = JsonFolder("model/read")  # by chat: hashes of the turns that the model has read


def json_files(home: Home) -> Iterator[JsonFile]:
    """Yield every JSON file that may be under state/, for `gitmem doctor` to check."""
    for entry in globals().values():
        if type(entry) is JsonFile:
            yield entry
        elif isinstance(entry, JsonFolder):
            yield from entry.existing(home)


def _checksum(content: dict[str, Any]) -> int:
    import json
    import zlib

    return zlib.crc32(json.dumps(content).encode())
