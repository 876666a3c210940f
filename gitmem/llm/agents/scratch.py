"""The scratch folder and the environment in which an agent's program runs."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from gitmem.files import write_atomically
from gitmem.llm.answer import MAX_BYTES
from gitmem.llm.choice import KEY_VARIABLE
from gitmem.llm.failures import BadAnswer
from gitmem.processes import ending_with_us, stop_orphans, stop_tree

# The worker inherits these from the hook, and they would tie the call to the user's project or chat.
_NOT_INHERITED = re.compile(
    rf"{KEY_VARIABLE}$|GIT_|CLAUDECODE$|OLDPWD$|(?:CURSOR|CLAUDE)_(?:PROJECT_DIR|TRANSCRIPT_PATH)$"
)
_NO_WINDOW = 0x08000000
_MOST_REPORT_BYTES = 50 * MAX_BYTES  # Codex's list of models holds each one's instructions


@dataclass(frozen=True)
class Exit:
    """How a program ended, and what it printed."""

    code: int | None  # None after a timeout
    output: str
    errors: str


class Scratch:
    """Runs one program. No argument may hold a double quote: on Windows it is a batch file, which mangles them."""

    def __init__(self, program: str, folder: Path, seconds: int) -> None:
        self.folder = folder
        self.environment = {
            name: value for name, value in os.environ.items() if not _NOT_INHERITED.match(name)
        }
        self.environment |= {
            "GITMEM_DISTILLING": "1",
            "PWD": str(folder),
            "NO_COLOR": "1",
            "NO_OPEN_BROWSER": "1",
        }
        self._program = os.path.abspath(program)
        self._deadline = time.monotonic() + seconds

    def write(self, name: str, content: object) -> None:
        write_atomically(self.folder / name, json.dumps(content))

    def report(self, *arguments: str) -> dict[str, Any]:
        """Returns the JSON object that the program prints about itself, or an empty one."""
        try:
            found = json.loads(self.run(list(arguments), "", _MOST_REPORT_BYTES).output)
        except ValueError:
            return {}
        return found if isinstance(found, dict) else {}

    def run(self, arguments: list[str], question: str = "", most_bytes: int = MAX_BYTES) -> Exit:
        # Output goes to files: a child left behind would hold a pipe open.
        with (
            tempfile.TemporaryFile(dir=self.folder.parent) as output,
            tempfile.TemporaryFile(dir=self.folder.parent) as errors,
        ):
            process = subprocess.Popen(
                [self._program, *arguments],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                start_new_session=True,  # no terminal to ask for a login on
                creationflags=_NO_WINDOW if sys.platform == "win32" else 0,
            )
            try:
                threading.Thread(target=_feed, args=(process.stdin, question), daemon=True).start()
                with ending_with_us(process.pid):
                    while (code := process.poll()) is None and time.monotonic() < self._deadline:
                        if max(os.fstat(file.fileno()).st_size for file in (output, errors)) > most_bytes:
                            raise BadAnswer(f"The agent's answer was larger than {most_bytes >> 20} MB.")
                        time.sleep(0.02)
            finally:
                if process.poll() is None:
                    stop_tree(process.pid)
                stop_orphans(process.pid)
                process.wait()
            return Exit(code, _text_of(output, most_bytes), _text_of(errors, most_bytes))


def _feed(stream: IO[bytes], question: str) -> None:
    with contextlib.suppress(OSError), stream:  # it may end without reading
        stream.write(question.encode(errors="replace"))


def _text_of(file: IO[bytes], most_bytes: int) -> str:
    file.seek(0)
    return file.read(most_bytes).decode(errors="replace")
