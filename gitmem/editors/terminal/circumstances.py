"""Adds to a prompt's payload the signs of a headless run, which neither editor puts there itself.

The prompt hook imports this. Each editor's `payloads` judges the added fields.
"""

import os

from gitmem import quick_json

_CLAUDE_VARIABLES = ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED")
_CODEX_MODES = {
    "exec": "exec",
    "e": "exec",
    "review": "exec",
    "mcp-server": "exec",
    "app-server": "app-server",
}


def added_to(payload: bytes, host: str) -> bytes:
    fields, added = quick_json.read_object(payload), {}
    if not fields or "cursor_version" in fields:  # Cursor's two deliveries of an event must stay equal
        return payload
    if host == "claude":
        added = {name: os.environ[name] for name in _CLAUDE_VARIABLES if name in os.environ}
    elif host == "codex" and not fields.get("transcript_path"):
        added = {"codex_mode": _codex_mode()}
    return quick_json.written(added)[:-1].encode() + b"," + payload.partition(b"{")[2] if added else payload


def _codex_mode() -> str:
    """Reads the command line of the Codex that runs this hook. Only a chat that saves no rollout waits for it."""
    import site

    site.main()  # the hook starts without site-packages
    import psutil

    for process in psutil.Process().parents()[:3]:  # a shell and a launcher may stand between
        try:
            if process.name().lower().startswith("codex"):
                return next((_CODEX_MODES[word] for word in process.cmdline() if word in _CODEX_MODES), "")
        except psutil.Error:
            break
    return ""
