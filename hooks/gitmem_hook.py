"""The hook that editors run: `gitmem_hook.main()` with the arguments FOLDER HOME HOST EVENT.

It spools its input unparsed, starts the worker at a boundary, and answers a prompt with what bears on it. It runs
under `python -I -S` on every tool call, so it imports next to nothing, waits for no lock and always exits 0.
EVENT is Cursor's name for the event, whichever editor HOST is.
"""

import os
import sys
import time

PROMPT = "beforeSubmitPrompt"
COMPACTION = "preCompact"
START = "sessionStart"
TOOL_USE, TOOL_FAILURE = "postToolUse", "postToolUseFailure"
BOUNDARIES = ("stop", COMPACTION, "sessionEnd", START, "workspaceOpen")
PACKAGING = (b"pyproject.toml", b"hatch.toml", b"MANIFEST.in", b"package.json", b".gitignore", b".npmignore")
CONTAINERS = (
    b"ockerfile",
    b"ontainerfile",
    b".dockerignore",
    b".containerignore",
    b"compose.",
)  # parts of names
MOVING = (b"switch", b"checkout", b"merge", b"pull", b"rebase", b"reset")
START_ERRORS = "start-errors"  # see gitmem/background.py
MAX_INPUT = 64 << 20
CATCH_UP_SECONDS = 300
PRESUMED_DEAD_SECONDS = 15


def main() -> None:
    home, host, event = [*sys.argv[2:], "", "", ""][:3]
    payload, reply = b"", b'{"continue": true}' if (host, event) == ("cursor", PROMPT) else b"{}"
    try:
        payload = _read_input()
        if not os.environ.get("GITMEM_DISTILLING"):  # else this chat is gitmem's own question to an agent
            _capture(home, host, event, payload)
    except BaseException as error:
        _report(home, event, error)
    try:
        is_answered = event in (PROMPT, COMPACTION) or (event == START and host != "cursor")
        if is_answered and not os.environ.get("GITMEM_DISTILLING"):
            reply = _recall(home, host, event, payload) or reply
        elif _tells_of_failure(event, payload) and not os.environ.get("GITMEM_DISTILLING"):
            reply = _recall_fix(home, host, payload) or reply
    except BaseException as error:
        _report(home, event, error)
    try:
        if (event == PROMPT or event in BOUNDARIES) and _worker_cannot_load(home):
            from gitmem_stranded import attend

            reply = attend(home, host, payload, reply, event == PROMPT)
    except BaseException as error:
        _report(home, event, error)
    try:
        while reply:
            reply = reply[os.write(1, reply) :]
    finally:
        os._exit(0)


def _read_input() -> bytes:
    payload = sys.stdin.buffer.read(MAX_INPUT)
    while sys.stdin.buffer.read(1 << 20):  # the editor's write must not fail
        pass
    return payload


def _recall(home: str, host: str, event: str, payload: bytes) -> bytes:
    import gc

    gc.disable()  # the process is about to end
    _reach_package()
    from gitmem.answers.prompt import answer, answer_start, note_compaction

    if event != COMPACTION:
        return (answer if event == PROMPT else answer_start)(
            home, host, payload, lambda error: _report(home, event, error)
        )
    note_compaction(home, host, payload)
    return b""


def _tells_of_failure(event: str, payload: bytes) -> bool:
    """Told without parsing, so that a call that succeeded costs nothing more."""
    if event != TOOL_USE:
        return event == TOOL_FAILURE
    at = max(payload.rfind(b"exitCode"), payload.rfind(b"exit_code"))
    return at >= 0 and payload[at + 9 : at + 20].lstrip(b'\\": ')[:1] not in b"0n"


def _recall_fix(home: str, host: str, payload: bytes) -> bytes:
    _reach_package()
    from gitmem.answers.failure import answer_failure

    return answer_failure(home, host, payload)


def _capture(home: str, host: str, event: str, payload: bytes) -> None:
    state = os.path.join(home, "state")
    paused = os.path.exists(os.path.join(state, "paused"))
    if paused and event != PROMPT and event not in BOUNDARIES:
        return
    if event == PROMPT and host != "cursor":
        payload = _with_circumstances(home, host, payload)
    # While paused, the worker takes only a turn's key, to keep that turn out of later transcript reads.
    name = _spool(home, f"{host}.{event}.paused" if paused else f"{host}.{event}", payload)
    if event == PROMPT:
        _record_sighting(home, name, host, payload)
    # An edit to one of these may put the rules file in a package that is built within the same turn.
    packaging = event == "afterFileEdit" and (
        any(name + b'"' in payload for name in PACKAGING) or any(part in payload for part in CONTAINERS)
    )
    if paused or packaging or _moves_checkout(event, payload) or _worker_is_due(state, event):
        _reach_package()
        try:
            from gitmem.background import start_worker
        except (ImportError, SyntaxError) as error:
            with open(os.path.join(state, START_ERRORS), "wb") as errors:
                errors.write(f"{type(error).__name__}: {error}\n".encode(errors="replace"))
        else:
            start_worker(home)


def _worker_cannot_load(home: str) -> bool:
    try:
        return os.stat(os.path.join(home, "state", START_ERRORS)).st_size > 0
    except OSError:
        return False


def _with_circumstances(home: str, host: str, payload: bytes) -> bytes:
    """Adds what only the hook's process can know of who sent a prompt, such as that the editor is headless."""
    try:
        _reach_package()
        from gitmem.editors.registry import with_circumstances

        return with_circumstances(host, payload)
    except Exception as error:
        _report(home, PROMPT, error)
        return payload


def _record_sighting(home: str, name: str, host: str, payload: bytes) -> None:
    """The checkout may be gone before a worker sees it. Without this, such a turn is held back."""
    try:
        _reach_package()
        from gitmem.editors import registry
        from gitmem.project.sighting import record

        record(home, name, registry.hook_payload(host, payload).roots)
    except Exception as error:
        _report(home, PROMPT, error)


def _spool(home: str, label: str, payload: bytes) -> str:
    spool = os.path.join(home, "spool")
    if not os.path.isdir(spool):
        for folder in (home, spool):
            os.makedirs(folder, 0o700, exist_ok=True)
    name = f"{time.time_ns():020d}-{os.getpid()}.{label}"
    aside = os.path.join(spool, "." + name)
    with open(aside, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("CURSOR_PROJECT_DIR", "")
        file.write(os.fsencode(folder) + b"\0")
        file.write(payload)
    os.replace(aside, os.path.join(spool, name))
    return name


def _moves_checkout(event: str, payload: bytes) -> bool:
    """Told from the command's first words, unparsed. Other code means other rules."""
    at = payload.find(b'"command"') if event == TOOL_USE else -1
    command = payload[at : at + 300].partition(b'",')[0] if at >= 0 else b""
    return b"git " in command and any(b"git " + verb in command for verb in MOVING)


def _worker_is_due(state: str, event: str) -> bool:
    if event in BOUNDARIES:
        return True
    unfinished = _age(os.path.join(state, "working")) or _age(os.path.join(state, "syncing"))
    if event != PROMPT:
        return unfinished is not None and unfinished > PRESUMED_DEAD_SECONDS
    caught_up = _age(os.path.join(state, "caught-up"))
    return unfinished is not None or caught_up is None or caught_up > CATCH_UP_SECONDS


def _age(path: str) -> float | None:
    try:
        return abs(time.time() - os.stat(path).st_mtime)
    except OSError:
        return None


def _reach_package() -> None:
    """-S hides site-packages. This folder is inside the package in a wheel, and beside it in a checkout."""
    above = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path.append(os.path.dirname(above) if os.path.exists(os.path.join(above, "__init__.py")) else above)


def _report(home: str, event: str, error: BaseException) -> None:
    """Leave word for `gitmem status`. It is in the name, since a full disk may still take an empty file."""
    cause = getattr(error, "strerror", None) or type(error).__name__
    try:
        with open(os.path.join(home, "state", f"hook-failed.{event}.{cause}"), "wb"):
            pass
    except (OSError, ValueError):
        pass
