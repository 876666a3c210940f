"""Asks Cursor's command line one question. It has no option against saving the chat, so its copy is deleted."""

import hashlib
import os
import shutil
from pathlib import Path

from gitmem.config import Config
from gitmem.editors.folder_names import name_of
from gitmem.llm.agents.scratch import Exit, Scratch

_ARGUMENTS = ("-p", "--mode", "ask", "--output-format", "text", "--trust")
_DENIED = ["Shell(*)", "Read(**)", "Read(/**)", "Write(**)", "Write(/**)", "WebFetch(*)", "Mcp(*:*)"]


def ask(scratch: Scratch, settings: Config, question: str) -> Exit:
    scratch.write(".cursor/cli.json", {"permissions": {"allow": [], "deny": _DENIED}})
    named = ["--model", settings.ai_model] if settings.ai_model else []
    try:
        return scratch.run([*_ARGUMENTS, *named, "--workspace", str(scratch.folder)], question)
    finally:
        for workspace in {scratch.folder, scratch.folder.resolve()}:
            for records in _records_of(workspace):
                shutil.rmtree(records, ignore_errors=True)


def _records_of(workspace: Path) -> list[Path]:
    """The folders in which Cursor keeps the chats and the transcripts of this one workspace."""
    home = Path.home() / ".cursor"
    shared = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    settings = [Path(os.environ.get("CURSOR_CONFIG_DIR") or home), shared / "cursor", home]
    key = hashlib.md5(os.fsencode(workspace), usedforsecurity=False).hexdigest()
    return [home / "projects" / name_of(workspace), *(folder / "chats" / key for folder in settings)]
