"""What the Cursor plugin runs, given an event's name or `mcp`. It hands over to the gitmem that `init` set up.

Any Python 3 may run it, and nothing is kept in the plugin's folder, so an update of the plugin loses nothing.
"""

from __future__ import annotations

import json
import os
import sys

PROMPT = "beforeSubmitPrompt"
PLUGIN = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
HOME = os.path.abspath(os.path.expanduser(os.environ.get("GITMEM_HOME") or "~/.gitmem"))
SET_UP = (
    "The gitmem memory plugin is installed, but is not set up. Tell the user once: to set it up they can say "
    f'"set up memory", or run `python3 "{os.path.join(PLUGIN, "install.py")}"`.'
)
_HOOK = "import sys;sys.path.append(sys.argv[1]);import gitmem_hook;gitmem_hook.main()"


def serve() -> int:
    """Runs the MCP server, and returns its exit status."""
    launch = _launch()
    if not launch:
        print(SET_UP, file=sys.stderr)
        return 1
    import subprocess

    return subprocess.call(
        [launch["python"], "-E", "-P", "-m", "gitmem", "mcp"], env={**os.environ, "GITMEM_HOME": HOME}
    )


def hook(event: str) -> bytes:
    """Runs the installed hook and returns its reply, which is empty if there is nothing to say."""
    payload = sys.stdin.buffer.read()
    if _has_hooks_of_its_own() or os.path.exists(os.path.join(HOME, "state", "uninstalled")):
        return b""
    launch = _launch()
    if not launch:
        return _told_once() if event == PROMPT else b""
    import subprocess

    command = [launch["python"], "-I", "-S", "-c", _HOOK, launch["hooks"], HOME, "cursor", event]
    reply: bytes = subprocess.run(command, input=payload, stdout=subprocess.PIPE, timeout=9).stdout
    return reply


def _launch() -> dict[str, str]:
    """Returns the Python and the hooks folder that `gitmem init` recorded, or nothing if they are gone."""
    try:
        launch: dict[str, str] = json.loads(_read(HOME, "state", "launch.json"))
        return launch if os.path.exists(launch["python"]) and os.path.isdir(launch["hooks"]) else {}
    except (ValueError, KeyError, TypeError):
        return {}


def _has_hooks_of_its_own() -> bool:
    """Whether `gitmem init` has registered hooks. Those then do the work, so that no event is handled twice."""
    folders = filter(None, [os.path.expanduser("~"), os.environ.get("CURSOR_PROJECT_DIR")])
    return any(_HOOK.encode() in _read(folder, ".cursor", "hooks.json") for folder in folders)


def _told_once() -> bytes:
    """Returns a reply that asks the user to set gitmem up, but only the first time."""
    folder = os.path.expanduser(os.path.join("~", ".cursor"))
    os.makedirs(folder, exist_ok=True)
    try:
        with open(os.path.join(folder, "gitmem-plugin-told"), "x"):
            return json.dumps({"continue": True, "additional_context": SET_UP}).encode()
    except FileExistsError:
        return b""


def _read(*path: str) -> bytes:
    try:
        with open(os.path.join(*path), "rb") as file:
            return file.read()
    except OSError:
        return b""


def main(event: str) -> None:
    if event == "mcp":
        sys.exit(serve())
    reply = b""
    try:
        reply = hook(event)
    finally:  # whatever went wrong, the editor goes on
        sys.stdout.buffer.write(reply or (b'{"continue": true}' if event == PROMPT else b"{}"))
        sys.stdout.flush()
        os._exit(0)


if __name__ == "__main__":
    main("".join(sys.argv[1:2]))
