"""Cursor as an `Editor`, and the reader of its hook payloads. The prompt hook imports this file."""

from __future__ import annotations

import errno
import json
import os

from gitmem.editors import notices
from gitmem.editors.cursor.code_page import repaired
from gitmem.editors.json_values import list_in, object_in, text_in
from gitmem.editors.payload import Payload, local_path

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

    from gitmem.editors.events import Event
    from gitmem.editors.protocol import ChatDatabase, Installer, Transcripts

PLACEHOLDER_CHAT = "empty-state-draft"  # the id that a window has before its first chat


class Cursor:
    """The Cursor editor and its command-line agent."""

    name = "cursor"
    title = "Cursor"
    rules_path = ".cursor/rules/gitmem.mdc"
    rules_cache_seconds = 5
    most_characters = 9500  # beyond 10,000, shared with other hooks, the context is spilled to a file
    counts_bytes = False

    def payload(self, fields: dict[str, Any], project_folder: str) -> CursorPayload:
        return CursorPayload(fields, project_folder)

    @property
    def transcripts(self) -> Transcripts:
        from gitmem.editors.cursor import transcript

        return transcript

    @property
    def database(self) -> ChatDatabase:
        from gitmem.editors.cursor import database

        return database

    @property
    def installer(self) -> Installer:
        from gitmem.editors.cursor import install

        return install


class CursorPayload(Payload):
    """The input of one of Cursor's hooks."""

    def __init__(self, fields: dict[str, Any], project_folder: str) -> None:
        roots = [root for root in list_in(fields.get("workspace_roots")) if isinstance(root, str) and root]
        if any(local_path(root)[1:2] == ":" for root in roots):
            roots = list(map(repaired, roots))
            fields = {name: repaired(v) if isinstance(v, str) else v for name, v in fields.items()}
        prompt = text_in(fields, "prompt")
        super().__init__(
            fields,
            text_in(fields, "conversation_id", "session_id"),
            "" if notices.is_wake_up(prompt) else prompt,
            [local_path(root) for root in roots or [project_folder] if _can_be_folder(root)],
        )

    @property
    def answered_chat(self) -> str:
        return "" if self.chat == PLACEHOLDER_CHAT else super().answered_chat

    @property
    def attachments(self) -> list[str]:
        attached = map(object_in, list_in(self.fields.get("attachments")))
        paths = (text_in(item, "file_path") for item in attached if item.get("type") != "rule")
        return [local_path(path) for path in paths if path]

    def event(self, name: str) -> Event:
        from gitmem.editors.cursor.events import event_of

        return event_of(self, name)

    def reply(self, context: str) -> bytes:
        added = {"additional_context": context} if context else {}
        return b"{}" if self.is_relayed else json.dumps({"continue": True, **added}).encode()

    def tool_reply(self, context: str) -> bytes:
        return json.dumps({"additional_context": context}).encode()

    def can_rely_on(self, home: str, moment: str) -> bool:
        from gitmem.editors.cursor import channels

        channel = channels.START if moment == "start" else channels.PROMPT
        return channels.reaches_model(home, channel, text_in(self.fields, "cursor_version"))


def _can_be_folder(root: str) -> bool:
    """Rejects a name that is too long for the system. It would pass for a failing disk, and be retried for ever."""
    try:
        if len(root.encode(errors="replace")) > 255:
            os.lstat(root)
    except (OSError, ValueError) as error:
        return isinstance(error, OSError) and error.errno != errno.ENAMETOOLONG
    return bool(root) and "\0" not in root
