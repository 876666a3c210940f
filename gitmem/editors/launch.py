"""The command line with which an editor starts the hook."""

import re
import shlex
import sys
from pathlib import Path
from typing import Any

from gitmem.files import shipped

# Not a script path: Python exits 2 when a script is missing, and exit 2 blocks the editor. An imported
# module also gets cached bytecode.
_BOOTSTRAP = "import sys;sys.path.append(sys.argv[1]);import gitmem_hook;gitmem_hook.main()"

SERVER_ARGUMENTS = ("-E", "-P", "-m", "gitmem", "mcp")

_WORD = r"""(?:'[^']*'|"'"|[^\s'";&|<>])++"""
_OURS = re.compile(rf"(?:& )?{_WORD} -I -S -c '{re.escape(_BOOTSTRAP)}'(?: {_WORD}){{4}}")


def hook_command(home: Path, host: str, event: str, in_bash: bool = False) -> str:
    # Resolving the interpreter's symlink would leave the environment that gitmem is installed in.
    python = Path(sys.executable).absolute()
    words = [python, "-I", "-S", "-c", _BOOTSTRAP, shipped("hooks").absolute(), home.absolute(), host, event]
    if sys.platform == "win32" and not in_bash:
        return "& " + " ".join(_quote_for_powershell(str(word)) for word in words)
    return shlex.join(map(str, words))


def is_ours(command: object) -> bool:
    """True whatever its paths and shell; false once the user has made it part of a longer command."""
    return isinstance(command, str) and _OURS.fullmatch(command) is not None


def _quote_for_powershell(word: str) -> str:
    if re.fullmatch(r"-?[A-Za-z]+", word):
        return word
    # PowerShell ends a string at a typographic quote as well.
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def server_entry(home: Path) -> dict[str, Any]:
    """How an editor starts the MCP server. -E -P keep the workspace and the editor's variables off the path."""
    return {
        "command": str(Path(sys.executable).absolute()),
        "args": list(SERVER_ARGUMENTS),
        "env": {"GITMEM_HOME": str(home.absolute())},
    }
