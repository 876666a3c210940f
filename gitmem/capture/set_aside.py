"""Events that could not be processed. A redacted copy is kept for the user, where it holds up no other event."""

import re
from pathlib import Path

from gitmem import state
from gitmem.capture.oversize import LARGE_EVENT
from gitmem.capture.spool import Spooled
from gitmem.files import write_atomically
from gitmem.health import log
from gitmem.home import Home
from gitmem.patterns import pattern
from gitmem.text import printable, shorten

MOST_KEPT = 200
# Unparsed, these cannot be checked against the ignore patterns, so they are not kept.
_TOOL_DATA = pattern(r'"(?:output|tool_output|tool_input|result_json|edits|command|error_message)"')
_EMAIL = pattern(r'(?<="user_email":)[^,}]*|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+\.[\w.-]*')
_ESCAPE = pattern(r"\\{1,8}(u[0-9a-fA-F]{4}|.)")


def folder(home: Home) -> Path:
    return state.SET_ASIDE.path(home)


def count(home: Home) -> int:
    return len(list(folder(home).glob("*.txt")))


def put(home: Home, spooled: Spooled, reason: str, keep_words: bool) -> None:
    """Takes an event out of the spool, and keeps the reason and, with `keep_words`, a redacted copy."""
    from gitmem.redact import MASK, redact

    log.warning("Set aside a %s event: %s", spooled.event, reason)
    has_words = keep_words and not spooled.paused and spooled.path.stat().st_size <= LARGE_EVENT
    payload = spooled.read()[1].decode(errors="replace") if has_words else ""
    kept = _EMAIL.sub(MASK, _TOOL_DATA.split(printable(payload), maxsplit=1)[0])
    text = shorten(redact(printable(_ESCAPE.sub(_unescape, kept))), 20_000)
    write_atomically(
        folder(home) / f"{spooled.path.name}.txt", f"{spooled.event}: {redact(reason)}\n\n{text}\n"
    )
    spooled.remove(home)
    for old in sorted(folder(home).glob("*.txt"))[:-MOST_KEPT]:
        old.unlink()


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) == 5 else {"n": "\n", "r": "", "t": " "}.get(code, code)
