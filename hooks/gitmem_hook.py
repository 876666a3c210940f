"""The hook that editors run: `gitmem_hook.main()` with the arguments FOLDER HOME EDITOR EVENT.

It spools its input unparsed, starts the worker when a turn or a chat begins or ends, and answers with what memory has
for the moment. It runs under `python -I -S` on every tool call, so it imports next to nothing, waits for no lock and
always exits 0. EVENT is Cursor's name for the event, whichever the editor. The files under state/ are described in
gitmem/state.py, and named again here because capturing must work even if that cannot be imported.
"""

import os
import sys
import time

PROMPT = "beforeSubmitPrompt"
COMPACTION = "preCompact"
START = "sessionStart"
SUBAGENT = "subagentStart"
BEFORE_TOOL, TOOL_USE, TOOL_FAILURE = "preToolUse", "postToolUse", "postToolUseFailure"
BOUNDARIES = ("stop", COMPACTION, "sessionEnd", START, "workspaceOpen")
PACKAGING_FILES = (
    b"pyproject.toml",
    b"hatch.toml",
    b"MANIFEST.in",
    b"package.json",
    b".gitignore",
    b".npmignore",
)
CONTAINER_NAME_PARTS = (b"ockerfile", b"ontainerfile", b".dockerignore", b".containerignore", b"compose.")
MOVING_GIT_COMMANDS = (b"switch", b"checkout", b"merge", b"pull", b"rebase", b"reset")
START_ERRORS = "start-errors"
MAX_INPUT = 64 << 20
CATCH_UP_SECONDS = 300  # after so long without a worker, a prompt starts one, to fetch from other machines
PRESUMED_DEAD_SECONDS = 15


def main() -> None:
    """Captures, answers, and warns of a broken installation. A failure in one of them stops no other."""
    home, editor, event = [*sys.argv[2:], "", "", ""][:3]
    payload, reply = b"", b'{"continue": true}' if (editor, event) == ("cursor", PROMPT) else b"{}"
    is_users_chat = not os.environ.get("GITMEM_DISTILLING")  # else it is gitmem's own question to an agent
    try:
        payload = _read_input()
        if is_users_chat and event not in (BEFORE_TOOL, SUBAGENT):  # other events report what came of these
            _capture(home, editor, event, payload)
    except BaseException as error:
        _report(home, event, error)
    try:
        if is_users_chat and event in (
            PROMPT,
            COMPACTION,
            START,
            SUBAGENT,
            BEFORE_TOOL,
            TOOL_USE,
            TOOL_FAILURE,
        ):
            reply = _answer(home, editor, event, payload) or reply
        if (
            is_users_chat
            and editor == "cursor"
            and os.path.exists(os.path.join(home, "state", "channel-check"))
        ):
            _reach_package()
            from gitmem.editors.cursor import channels

            reply = channels.follow(home, event, payload, reply)
    except BaseException as error:
        _report(home, event, error)
    try:
        if (event == PROMPT or event in BOUNDARIES) and _worker_cannot_load(home):
            from gitmem_broken_install import handle

            reply = handle(home, editor, payload, reply, event == PROMPT)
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


def _answer(home: str, editor: str, event: str, payload: bytes) -> bytes:
    """Returns the reply that gives the agent what memory has for this moment, or nothing."""
    import gc

    def report(error: Exception) -> None:
        _report(home, event, error)

    gc.disable()  # the process is about to end
    _reach_package()
    if event in (BEFORE_TOOL, TOOL_USE, TOOL_FAILURE):
        from gitmem.answers.tool import answer_tool

        return answer_tool(home, editor, payload, event != BEFORE_TOOL, report)
    if event == SUBAGENT:
        from gitmem.answers.subagents import answer_subagent

        return answer_subagent(home, editor, payload)
    from gitmem.answers.prompt import answer, answer_start, note_compaction

    if event != COMPACTION:
        return (answer if event == PROMPT else answer_start)(home, editor, payload, report)
    note_compaction(home, editor, payload)
    return b""


def _capture(home: str, editor: str, event: str, payload: bytes) -> None:
    """Spools the event, and starts a worker if one is needed."""
    state = os.path.join(home, "state")
    paused = os.path.exists(os.path.join(state, "paused"))
    if paused and event != PROMPT and event not in BOUNDARIES:
        return
    if event == PROMPT and editor != "cursor":
        payload = _with_circumstances(home, editor, payload)
    # While paused, the worker takes only a turn's key, to keep that turn out of later transcript reads.
    name = _spool(home, f"{editor}.{event}.paused" if paused else f"{editor}.{event}", payload)
    if event == PROMPT:
        _record_sighting(home, name, editor, payload)
    if (
        paused
        or _edits_packaging(event, payload)
        or _moves_checkout(event, payload)
        or _worker_is_due(state, event)
    ):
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


def _with_circumstances(home: str, editor: str, payload: bytes) -> bytes:
    """Adds what only the hook's process can know of who sent a prompt, such as that the editor is headless."""
    try:
        _reach_package()
        from gitmem.editors.registry import with_circumstances

        return with_circumstances(editor, payload)
    except Exception as error:
        _report(home, PROMPT, error)
        return payload


def _record_sighting(home: str, name: str, editor: str, payload: bytes) -> None:
    """Records which repository the prompt was typed in, since it may be gone before a worker looks."""
    try:
        _reach_package()
        from gitmem.editors import registry
        from gitmem.project.sighting import record

        record(home, name, registry.hook_payload(editor, payload).roots)
    except Exception as error:
        _report(home, PROMPT, error)


def _spool(home: str, label: str, payload: bytes) -> str:
    """Writes the event as gitmem/capture/spool.py describes, and returns its file's name."""
    spool = os.path.join(home, "spool")
    if not os.path.isdir(spool):
        for folder in (home, spool):
            os.makedirs(folder, 0o700, exist_ok=True)
    name = f"{time.time_ns():020d}-{os.getpid()}.{label}"
    temporary = os.path.join(spool, "." + name)
    with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("CURSOR_PROJECT_DIR", "")
        file.write(os.fsencode(folder) + b"\0")
        file.write(payload)
    os.replace(temporary, os.path.join(spool, name))
    return name


def _edits_packaging(event: str, payload: bytes) -> bool:
    """Whether an edit may put the rules file in a package, which could be built within the same turn."""
    return event == "afterFileEdit" and (
        any(name + b'"' in payload for name in PACKAGING_FILES)
        or any(part in payload for part in CONTAINER_NAME_PARTS)
    )


def _moves_checkout(event: str, payload: bytes) -> bool:
    """Whether a command may have checked out other code, for which other rules may hold."""
    at = payload.find(b'"command"') if event == TOOL_USE else -1
    command = payload[at : at + 300].partition(b'",')[0] if at >= 0 else b""
    return b"git " in command and any(b"git " + verb in command for verb in MOVING_GIT_COMMANDS)


def _worker_is_due(state: str, event: str) -> bool:
    """Whether to start a worker: at a boundary, to replace a killed one, or at a prompt after a long break."""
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
    """Makes `gitmem` importable, although -S hides site-packages.

    This folder is inside the package in a wheel, and beside it in a checkout.
    """
    above = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path.append(os.path.dirname(above) if os.path.exists(os.path.join(above, "__init__.py")) else above)


def _report(home: str, event: str, error: BaseException) -> None:
    """Records a failure for `gitmem status`, in a file name, since a full disk may still take an empty file."""
    cause = getattr(error, "strerror", None) or type(error).__name__
    try:
        with open(os.path.join(home, "state", f"hook-failed.{event}.{cause}"), "wb"):
            pass
    except (OSError, ValueError):
        pass
