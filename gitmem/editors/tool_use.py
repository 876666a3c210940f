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
# An output with none of these has no line that `failures.signatures` would read.
_TROUBLE = (
    *(
        "error",
        "fail",
        "exception",
        "fatal",
        "panic",
        "denied",
        "not found",
        "no such",
        "cannot",
        "timed out",
    ),
    *("e  ", "✗", "✕"),
)
_ROLLOUT_TAIL = 1 << 17  # bytes that other calls may have added after a command's row


class ToolUse:
    """One tool call, before or after it has run."""

    def __init__(self, editor: str, payload: bytes) -> None:
        try:
            fields = _object(loads(payload.decode("utf-8", "replace").removeprefix("\ufeff")))
        except (ValueError, RecursionError):
            fields = {}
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
        """Returns what a shell command printed, if it failed by itself and says why."""
        fields = self._fields
        if self.name not in _SHELL_TOOLS or fields.get("is_interrupt") is True:
            return ""
        if self._editor == "codex":
            output = text_in(fields, "tool_response")
            return output if _tells_of_trouble(output) and self._has_failed_in_codex(output) else ""
        try:
            result = _object(loads(text_in(fields, "tool_output") or "{}"))
        except (ValueError, RecursionError):
            result = {}
        streams = ("output", "stdout", "stderr") if result.get("exitCode", result.get("exit_code")) else ()
        printed = [*(text_in(result, name) for name in streams), text_in(fields, "error", "error_message")]
        output = "\n".join(filter(None, printed))
        return output if _tells_of_trouble(output) else ""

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


def _tells_of_trouble(output: str) -> bool:
    ends = (output if len(output) <= 80_000 else output[:40_000] + output[-40_000:]).lower()
    return any(word in ends for word in _TROUBLE)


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
