"""Reads a tool hook's input for all that decides whether memory has something to say.

Most calls need no answer, and the editors' full readers take longer to load than such a hook may run. The three
editors describe a tool call alike, so this one small reader serves them all.
"""

import os

from gitmem.editors.json_values import list_in, loads, text_in
from gitmem.editors.payload import local_path, tool_path, workspace_of

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

    from gitmem.editors.shell import Command

_SHELL_TOOLS = ("Shell", "Bash", "PowerShell")
_FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete", "Grep")
_MOST_OPENING = 1 << 18  # bytes of a transcript in which its brief is looked for
_ROLLOUT_TAIL = 1 << 17  # bytes that other calls may have added after a command's row


class ToolUse:
    """One tool call, before or after it has run."""

    def __init__(self, editor: str, payload: bytes) -> None:
        fields = _object_in(payload.decode("utf-8", "replace").removeprefix("\ufeff"))
        self._fields, self._editor = fields, editor
        # Cursor also runs Claude Code's hooks. Its own hook answers.
        is_relayed = editor != "cursor" and "cursor_version" in fields
        self.chat = "" if is_relayed else text_in(fields, "conversation_id", "session_id")
        self.agent = text_in(fields, "agent_id")  # a subagent's id
        self.name = text_in(fields, "tool_name")
        self.arguments = _object(fields.get("tool_input"))
        folder = local_path(text_in(fields, "cwd"))
        project = os.environ.get("CLAUDE_PROJECT_DIR", "") if editor != "codex" else ""
        if editor == "cursor":
            roots = [root for root in list_in(fields.get("workspace_roots")) if isinstance(root, str)]
            self.roots = [local_path(root) for root in roots or [project] if root]
        else:
            self.roots = [workspace_of(project or folder)] if project or folder else []
        within = local_path(text_in(self.arguments, "cwd", "working_directory", "workdir"))
        self.folder = os.path.join("".join(self.roots[:1]), folder, within)
        self.line = text_in(self.arguments, "command") if self.name in _SHELL_TOOLS else ""
        self.commands: list[Command] = []
        if self.line:
            from gitmem.editors import shell

            self.commands = shell.commands(self.line)

    @property
    def starts_subagent(self) -> bool:
        return self.name in ("Agent", "Task") or self.name.endswith("spawn_agent")

    def subagents_transcript(self) -> str:
        """Returns the transcript of the subagent that made this call, or nothing.

        In Cursor nothing else marks a subagent. Those of its command line are filed like chats, so this is for a chat
        in which no other hook has run.
        """
        given = local_path(text_in(self._fields, "transcript_path"))
        if self._editor == "cursor":
            paths = _cursors_transcripts(self.roots[0], os.path.basename(self.chat)) if self.roots else []
        elif self._editor == "claude":
            name = f"agent-{os.path.basename(self.agent)}.jsonl"
            paths = [os.path.join(given.removesuffix(".jsonl"), "subagents", name)]
        else:
            paths = [given]
        return next(filter(os.path.isfile, paths), "")

    def files(self) -> list[str]:
        """Returns the files that the call has read or changed."""
        path = text_in(self.arguments, "file_path", "path", "notebook_path", "target_file")
        if path and self.name in _FILE_TOOLS:
            path = os.path.join(self.folder, tool_path(path))
            return [] if os.path.isdir(path) else [path]
        from gitmem.editors import shell

        if self.name == "apply_patch":
            return shell.patched_files(text_in(self.arguments, "command", "input"), self.folder)
        return shell.files(self.line, self.commands, self.folder)

    def failed_output(self) -> str:
        """Returns what a shell command printed, unless it is known to have passed or was interrupted."""
        fields = self._fields
        if self.name not in _SHELL_TOOLS or fields.get("is_interrupt") is True:
            return ""
        response = fields.get("tool_response", fields.get("tool_output"))
        if self._editor == "codex":
            output = text_in(fields, "tool_response")
            return output if output and (self._hides_exit_code() or self._has_failed_in_codex(output)) else ""
        result = _object_in(response) if isinstance(response, str) else _object(response)
        may_have_failed = result.get("exitCode", result.get("exit_code")) or self._hides_exit_code()
        printed = [text_in(result, name) for name in ("output", "stdout", "stderr") if may_have_failed]
        return "\n".join(filter(None, [*printed, text_in(fields, "error", "error_message")]))

    def _hides_exit_code(self) -> bool:
        """Whether it is like `pytest 2>&1 | tail`, which passes whatever the errors that it shows."""
        return "2>&1|" in self.line.replace(" ", "") and not self.files()

    def _has_failed_in_codex(self, output: str) -> bool:
        """Codex tells its hooks no exit code, but has by then written it to the rollout, if it keeps one."""
        tail = _tail(local_path(text_in(self._fields, "transcript_path")), _ROLLOUT_TAIL + 4 * len(output))
        call, start = f'"{text_in(self._fields, "tool_use_id")}"'.encode(errors="replace"), len(tail)
        while (at := tail.rfind(call, 0, start)) >= 0:
            start = tail.rfind(b"\n", 0, at) + 1
            _, found, code = tail[start:].partition(b"\n")[0].rpartition(b'"exit_code":')
            if found:
                return code.lstrip()[:1] not in b"0n"
        return not self.files()  # a command that shows a file may show an old error in it


def brief_in(transcript: str) -> str:
    """Returns the brief that opens a transcript of Claude Code's or Cursor's."""
    try:
        with open(transcript, "rb") as file:
            rows = file.read(_MOST_OPENING).decode(errors="replace").split("\n")[:5]
    except OSError:
        return ""
    for row in map(_object_in, rows):
        if "user" in (row.get("role"), row.get("type")):
            message = _object(row.get("message"))
            texts = [text_in(_object(block), "text") for block in list_in(message.get("content"))]
            return (
                (text_in(message, "content") or "\n".join(texts))
                .rpartition("<user_query>")[2]
                .removesuffix("</user_query>")
            )
    return ""


def _cursors_transcripts(root: str, chat: str) -> list[str]:
    """Returns the places where Cursor may keep a chat's transcript. The folder is named as in `folder_names`."""
    name = "-".join("".join(char if char.isascii() and char.isalnum() else " " for char in root).split())
    data = os.environ.get("CURSOR_DATA_DIR") or os.path.expanduser("~/.cursor")
    folder = os.path.join(data, "projects", name, "agent-transcripts")
    try:
        chats = os.listdir(folder)
    except (OSError, ValueError):
        return []
    places = [chat] if chat in chats else [f"{parent}/subagents" for parent in chats]
    return [f"{folder}/{place}/{chat}.jsonl" for place in places]


def _object_in(text: str) -> "dict[str, Any]":
    try:
        # Text that is not JSON would have `loads` import the slow `json`, to say why.
        return _object(loads(text)) if text.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return {}


def _object(value: object) -> "dict[str, Any]":
    return value if isinstance(value, dict) else {}


def _tail(path: str, size: int) -> bytes:
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - size, 0))
            return file.read()
    except OSError:
        return b""
