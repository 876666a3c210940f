"""One question to an agent's command line, with its tools off, in a scratch folder."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO

from gitmem.config import Config
from gitmem.distill.model.answer import MAX_BYTES, Reply
from gitmem.distill.model.choice import KEY_VARIABLE
from gitmem.distill.model.failures import BadAnswer, Unavailable, timed_out
from gitmem.files import write_atomically
from gitmem.home import Home
from gitmem.processes import stop_orphans, stop_tree

_CODEX_SETTINGS = (
    "features.shell_tool=false",
    "features.unified_exec=false",
    "features.apps=false",
    "features.plugins=false",
    "web_search=disabled",
)
# No argument holds a quote or a brace: on Windows these programs are batch files, which would mangle it.
_ARGUMENTS = {
    "cursor-agent": ["-p", "--mode", "ask", "--output-format", "text", "--trust"],
    "claude": [
        *("-p", "--output-format", "text", "--tools", "", "--strict-mcp-config"),
        *("--disable-slash-commands", "--no-session-persistence", "--settings", "settings.json"),
    ],
    "codex": [
        *("exec", "--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config"),
        *(part for setting in _CODEX_SETTINGS for part in ("-c", setting)),
    ],
}
_CURSOR_DENIES = ["Shell(*)", "Read(**)", "Read(/**)", "Write(**)", "Write(/**)", "WebFetch(*)", "Mcp(*:*)"]
_FILES: dict[str, dict[str, object]] = {
    "cursor-agent": {".cursor/cli.json": {"permissions": {"allow": [], "deny": _CURSOR_DENIES}}},
    "claude": {"settings.json": {"disableAllHooks": True}},
}
# The worker inherits these from the hook, and they would tie the call to the user's project or chat.
_NOT_INHERITED = re.compile(
    rf"{KEY_VARIABLE}$|GIT_|CLAUDECODE$|OLDPWD$|(?:CURSOR|CLAUDE)_(?:PROJECT_DIR|TRANSCRIPT_PATH)$"
)
_TROUBLES = {
    r"rate.?limit|usage limit|hit your .{0,20}limit|quota|too many requests|\b429\b": (
        "{agent} has reached its rate limit."
    ),
    r"\blog(?:ged)? ?in\b|\bsign(?:ed)? ?in\b|authenticat|unauthori[sz]ed|api key|\b401\b": (
        "{agent} asks for a login. Run `{agent}` in a terminal and log in."
    ),
    r"(?:unknown|unexpected|unrecognized) (?:option|argument)": (
        "{agent} does not know an option that turns its tools off. Update it."
    ),
}
_NO_WINDOW = 0x08000000


def find(agent: str) -> str | None:
    """An editor's PATH often lacks the folder that these programs install to."""
    return shutil.which(agent) or shutil.which(agent, path=Path.home() / ".local" / "bin")


def ask(home: Home, settings: Config, instructions: str, material: str) -> Reply:
    """The caller holds the model's lock, and with it the scratch folder."""
    agent = settings.ai_agent
    program = find(agent)
    if program is None:
        raise Unavailable(f"{agent} is not on PATH. Install it, or change ai.agent.")
    # Capture drops all that happens under scratch/. One name, since agents keep records for each folder.
    folder = home.path / "scratch" / "model"
    command = [os.path.abspath(program), *_ARGUMENTS[agent]]
    command += ["--model", settings.ai_model] if settings.ai_model else []
    command += {"cursor-agent": ["--workspace", str(folder)], "codex": ["-"]}.get(agent, [])
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for name, content in _FILES.get(agent, {}).items():
            write_atomically(folder / name, json.dumps(content))
        code, output, errors = _run(command, folder, f"{instructions}\n\n{material}", settings.ai_timeout)
    except OSError as error:
        raise Unavailable(
            f"{agent} could not be run: {error.strerror}. Mend that, or change ai.agent."
        ) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    if code == 0 and "{" in output:
        return Reply(output)
    # Only the last lines: codex repeats the question before them.
    ending = "\n".join(line for text in (output, errors) for line in text.strip().splitlines()[-3:])
    for pattern, message in _TROUBLES.items():
        if re.search(pattern, re.sub(r'(?m)^\{"turns.*', "", ending), re.IGNORECASE):
            raise Unavailable(message.format(agent=agent))
    if code is None:
        raise timed_out(agent, settings.ai_timeout)
    if code:
        raise Unavailable(f"{agent} ended with exit code {code}. Check that it works in a terminal.")
    return Reply(output)


def _run(command: list[str], folder: Path, question: str, seconds: int) -> tuple[int | None, str, str]:
    """The exit code is None after a timeout. Output goes to files: a child left behind would hold a pipe open."""
    environment = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.match(name)}
    environment |= {"GITMEM_DISTILLING": "1", "PWD": str(folder), "NO_COLOR": "1", "NO_OPEN_BROWSER": "1"}
    with (
        tempfile.TemporaryFile(dir=folder.parent) as output,
        tempfile.TemporaryFile(dir=folder.parent) as errors,
    ):
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            start_new_session=True,  # no terminal to ask for a login on
            creationflags=_NO_WINDOW if sys.platform == "win32" else 0,
        )
        deadline = time.monotonic() + seconds
        try:
            threading.Thread(target=_feed, args=(process.stdin, question), daemon=True).start()
            while (code := process.poll()) is None and time.monotonic() < deadline:
                if max(os.fstat(file.fileno()).st_size for file in (output, errors)) > MAX_BYTES:
                    raise BadAnswer("The agent's answer was larger than 1 MB.")
                time.sleep(0.02)
        finally:
            if process.poll() is None:
                stop_tree(process.pid)
            stop_orphans(process.pid)
            process.wait()
        return code, _text_of(output), _text_of(errors)


def _feed(stream: IO[bytes], question: str) -> None:
    with contextlib.suppress(OSError), stream:  # it may end without reading
        stream.write(question.encode(errors="replace"))


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_BYTES).decode(errors="replace")
