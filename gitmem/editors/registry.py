"""The list of editors, and the way from a hook's input to the right editor's reader. The prompt hook imports this."""

from __future__ import annotations

import json
import os

from gitmem.editors.claude import ClaudeCode
from gitmem.editors.codex import Codex
from gitmem.editors.cursor import Cursor
from gitmem.editors.json_values import parse_object
from gitmem.errors import FormatError

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

    from gitmem.editors.payload import Payload
    from gitmem.editors.protocol import Editor

# The editor whose names the others' events and tools are translated to. It is set up even if it is absent.
DEFAULT: Editor = Cursor()
_ALL: list[Editor] = [DEFAULT, ClaudeCode(), Codex()]
EDITORS = {editor.name: editor for editor in _ALL}


def present() -> list[Editor]:
    """Returns the editors that are on this machine."""
    return [editor for editor in _ALL if editor.installer.is_present()]


def read_payload(editor: str, data: bytes, project_folder: str = "") -> Payload:
    """Reads the input of one of an editor's hooks. Raises FormatError if it cannot."""
    if editor not in EDITORS:
        raise FormatError(f"it is from {editor!r}, which is no editor that this gitmem knows")
    return _payload(EDITORS[editor], parse_object(data.decode("utf-8-sig", "replace")), project_folder)


def hook_payload(editor: str, data: bytes) -> Payload:
    """Reads the input of the running hook. Bad input reads as empty, since the hook must still reply."""
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("CURSOR_PROJECT_DIR", "")
    try:
        return read_payload(editor, data, folder)
    except FormatError:
        return EDITORS[editor].payload({}, "")


def with_circumstances(editor: str, data: bytes) -> bytes:
    """Adds to a prompt's input the fields that only the hook's process can know, before it is spooled."""
    payload = hook_payload(editor, data)
    added = payload.circumstances() if payload.fields else {}
    return json.dumps(added)[:-1].encode() + b"," + data.partition(b"{")[2] if added else data


def _payload(editor: Editor, fields: dict[str, Any], project_folder: str) -> Payload:
    # Cursor also runs the hooks that are registered with other editors, and sends them its own payloads.
    is_relayed = editor is not DEFAULT and "cursor_version" in fields
    payload = (DEFAULT if is_relayed else editor).payload(fields, project_folder)
    payload.is_relayed = is_relayed
    return payload
