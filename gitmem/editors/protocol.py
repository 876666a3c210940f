"""What the rest of gitmem may ask of an editor. mypy checks each editor in `registry` against `Editor`.

The prompt hook imports every editor's `__init__.py`, which must therefore do without `dataclasses`, `pathlib` and
`typing`. The heavier parts are modules that the editor imports on first use.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gitmem.editors.events import ListedChat, Transcript
from gitmem.editors.payload import Payload


class Editor(Protocol):
    """A coding agent's program, such as Cursor or Claude Code."""

    name: str  # in hook commands and stored chats. Its hooks are listed in `hooks/NAME.json`.
    title: str  # for people
    rules_path: (
        str  # the rules file that it loads by itself. Without one, a chat's first hook brings the rules.
    )
    rules_cache_seconds: int  # a rules file younger than this may not have been noticed yet
    most_characters: int  # of context that one hook may add
    counts_bytes: bool  # whether that limit is nearer to bytes than to characters

    def payload(self, fields: dict[str, Any], project_folder: str) -> Payload:
        """Reads a hook's input. `project_folder` is from the hook's environment, and may be empty."""

    @property
    def transcripts(self) -> "Transcripts": ...

    @property
    def database(self) -> "ChatDatabase | None": ...

    @property
    def installer(self) -> "Installer": ...


class TranscriptFormat(Protocol):
    """A kind of file that holds one chat."""

    def recognises(self, start: str) -> bool:
        """Whether a file that starts with this text is of this kind."""

    def read(self, path: Path) -> Transcript: ...


class Transcripts(Protocol):
    """The files in which an editor records its chats, one chat in each."""

    def stored(self) -> Iterable[Path]:
        """Lists those on this machine."""

    def locate(self, chat: str) -> Path | None:
        """Finds a chat's file, for events that name none."""

    def recognises(self, start: str) -> bool: ...

    def read(self, path: Path, tail: int = 0) -> Transcript:
        """Reads a chat. With `tail`, it may skip to the last so many bytes."""


class ChatDatabase(Protocol):
    """A file in which an editor keeps many chats. Only `gitmem import` reads it."""

    def stored(self) -> list[Path]:
        """Lists those on this machine."""

    def recognises(self, path: Path) -> bool: ...

    def chats(self, path: Path) -> tuple[list[ListedChat], list[str]]:
        """Returns the chats that have messages, and the ids of those that are damaged."""

    def read(self, path: Path, chat: str) -> Transcript: ...


class Obstacle(NamedTuple):
    """A setting of the user's that keeps an editor from running gitmem's hooks."""

    problem: str
    advice: str


class Installer(Protocol):
    """Registers gitmem's hooks and MCP server in an editor's settings.

    `workspace` selects that folder's settings, and None the user's. Changes return lines to show the user.
    """

    def is_present(self) -> bool:
        """Whether the editor is on this machine."""

    def has_plugin(self) -> bool:
        """Whether gitmem is installed as the editor's plugin, which captures without registered hooks."""

    def hooks_file(self, workspace: Path | None = None) -> Path: ...

    def server_file(self, workspace: Path | None = None) -> Path: ...

    def hook_commands(self, home: Path) -> dict[str, str]:
        """Returns the command that `install` would register for each event."""

    def registered(self, workspace: Path | None = None) -> dict[str, str]:
        """Returns gitmem's command for each event that has one."""

    def obstacles(self, workspace: Path | None) -> list[Obstacle]:
        """Checks the settings that apply in a workspace, the user's included."""

    def install(self, home: Path, workspace: Path | None = None) -> list[str]: ...

    def uninstall(self, workspace: Path | None = None) -> list[str]: ...

    def registered_server(self, workspace: Path | None = None) -> dict[str, Any] | None: ...

    def install_server(self, home: Path, workspace: Path | None = None) -> list[str]: ...

    def uninstall_server(self, workspace: Path | None = None) -> list[str]: ...
