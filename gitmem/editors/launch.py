"""The command lines with which an editor starts the hook and the MCP server."""

import json
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitmem.files import shipped

# Not a script path: Python exits 2 when a script is missing, and exit 2 blocks the editor. An imported
# module also gets cached bytecode.
_BOOTSTRAP = "import sys;sys.path.append(sys.argv[1]);import gitmem_hook;gitmem_hook.main()"

SERVER_ARGUMENTS = ("-E", "-P", "-m", "gitmem", "mcp")

_WORD = r"""(?:'[^']*'|"'"|[^\s'";&|<>])++"""
_OURS = re.compile(rf"(?:& )?{_WORD} -I -S -c '{re.escape(_BOOTSTRAP)}'(?: {_WORD}){{4}}")
_QUOTED_WORD = re.compile(r"""(?:'[^']*'|"'"|[^\s'"])+""")


@dataclass(frozen=True)
class HookCommand:
    """A command line that `is_ours` accepts. Its words are counted from the end."""

    text: str

    @property
    def python(self) -> str:
        return self._word(-9)

    @property
    def folder(self) -> Path:
        return Path(self._word(-4))

    @property
    def store(self) -> Path:
        return Path(self._word(-3))

    def with_store(self, store: Path) -> str:
        """The same command, writing to another store."""
        start, end = list(_QUOTED_WORD.finditer(self.text))[-3].span()
        quoted = "'" + str(store).replace("'", "''") + "'" if self._is_powershell else shlex.quote(str(store))
        return self.text[:start] + quoted + self.text[end:]

    @property
    def _is_powershell(self) -> bool:
        return self.text.startswith("& ")

    def _word(self, position: int) -> str:
        word: str = _QUOTED_WORD.findall(self.text)[position]
        return word[1:-1].replace("''", "'") if self._is_powershell else shlex.split(word)[0]


def manifest(editor: str) -> dict[str, dict[str, Any]]:
    """Reads `hooks/EDITOR.json`: the options of each event to hook. `as` is the hook's name for the event."""
    events: dict[str, dict[str, Any]] = json.loads((shipped("hooks") / f"{editor}.json").read_bytes())
    return events


def hook_commands(home: Path, editor: str, in_bash: bool = False) -> dict[str, str]:
    """Returns the command for each event in an editor's manifest."""
    return {
        event: hook_command(home, editor, options.get("as", event), in_bash)
        for event, options in manifest(editor).items()
    }


def hook_command(home: Path, editor: str, event: str, in_bash: bool = False) -> str:
    """Returns the command for one event. On Windows it is quoted for PowerShell, unless `in_bash`."""
    # Resolving the interpreter's symlink would leave the environment that gitmem is installed in.
    python = Path(sys.executable).absolute()
    words = [
        python,
        "-I",
        "-S",
        "-c",
        _BOOTSTRAP,
        shipped("hooks").absolute(),
        home.absolute(),
        editor,
        event,
    ]
    if sys.platform == "win32" and not in_bash:
        return "& " + " ".join(_quote_for_powershell(str(word)) for word in words)
    return shlex.join(map(str, words))


def is_ours(command: object) -> bool:
    """Whether a command starts gitmem's hook, with any paths and shell, and is not part of a longer command."""
    return isinstance(command, str) and _OURS.fullmatch(command) is not None


def _quote_for_powershell(word: str) -> str:
    if re.fullmatch(r"-?[A-Za-z]+", word):
        return word
    # PowerShell ends a string at a typographic quote as well.
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def server_entry(home: Path) -> dict[str, Any]:
    """Returns the settings that start the MCP server. -E -P keep the workspace and PYTHONPATH off `sys.path`."""
    return {
        "command": str(Path(sys.executable).absolute()),
        "args": list(SERVER_ARGUMENTS),
        "env": {"GITMEM_HOME": str(home.absolute())},
    }
