"""The base of every editor's payload reader. The hooks import this."""

import os
from abc import ABC, abstractmethod

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

    from gitmem.editors.events import Author, Event

MOST_ROOTS = 12  # of a workspace; the hooks answer for no more
# No file name holds these, and the system refuses them. The other surrogates stand for undecoded bytes.
_NOT_IN_PATHS = "[\0\ud800-\udc7f\udd00-\udfff]"


class Payload(ABC):
    """The JSON that an editor sent to one hook call.

    The hook reads it to answer, and the worker reads it again from the spool to make an `Event`.
    """

    is_relayed = False  # it came through another editor's hook. The sender's own hook answers it.
    agent = ""  # the id of the subagent that it is from, if the chat's id is its parent's

    def __init__(self, fields: "dict[str, Any]", chat: str, prompt: str, roots: list[str]) -> None:
        self.fields = fields
        self.chat = chat
        self.prompt = prompt  # empty if there is none, or if the editor itself sent it
        self.roots = roots  # the workspace's folders

    @property
    def answered_chat(self) -> str:
        """The chat that the hook's answer goes to. Empty if the hook should add nothing."""
        return "" if self.is_relayed else self.chat

    @property
    def folder(self) -> str:
        """The folder from which the prompt's relative paths start."""
        cwd = self.fields.get("cwd")
        return local_path(cwd) if cwd and isinstance(cwd, str) else self.roots[0]

    @property
    def attachments(self) -> list[str]:
        """The paths of the files that the editor sends along with the prompt."""
        return []

    @abstractmethod
    def event(self, name: str) -> "Event":
        """Translates the payload for the worker. `name` is the event's name in the hook's command."""

    @abstractmethod
    def reply(self, context: str) -> bytes:
        """Returns what the hook prints to give the agent this text, which may be empty."""

    def tool_reply(self, context: str) -> bytes:
        """Returns what the hook prints to give the agent this text at any event but a prompt."""
        return self.reply(context)

    def can_rely_on(self, home: str, moment: str) -> bool:
        """Whether text that is added at a chat's `start`, or to a `prompt`, is known to reach the model."""
        return True

    def subagent_origin(self) -> tuple[str, bool]:
        """For a subagent: the name of the call that made it, if known, and if it copies the chat."""
        return "", False

    def has_forgotten(self) -> bool:
        """Whether a chat that is starting has lost what it was given before."""
        return False

    def started_by(self) -> "Author":
        """Tells the running hook whether a person is in this chat, or it is a headless run or the editor's own."""
        return "user"

    def circumstances(self) -> dict[str, str]:
        """Returns fields for the hook to add to a prompt's payload, such as the signs of a headless run."""
        return {}


def local_path(path: str) -> str:
    """Returns an editor's path in a form that the system accepts. Cursor spells a Windows path /c:/Users/..."""
    if not path.isprintable():
        import re

        path = re.sub(_NOT_IN_PATHS, "\ufffd", path)
    return path[1:] if path[:1] == "/" and path[2:3] == ":" and path[1].isalpha() else path


def tool_path(word: str) -> str:
    """Returns a path that an agent wrote, with either slash, as this system reads it. Git Bash spells C:\\a as /c/a."""
    path = os.path.expanduser(local_path(word).replace("\\", "/"))
    is_drive = os.name == "nt" and path[:1] == "/" and path[1:2].isalpha() and path[2:3] == "/"
    return f"{path[1]}:{path[2:]}" if is_drive else path


def workspace_of(folder: str) -> str:
    """Returns the top of the repository around a folder, since an agent may be started in any subfolder."""
    above, home = folder, os.path.expanduser("~")
    while above not in (os.path.dirname(above), home):
        if os.path.exists(os.path.join(above, ".git")):
            return above
        above = os.path.dirname(above)
    return folder
