"""Asks an agent's command line one question, with its tools off, in a scratch folder."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from gitmem.config import Config
from gitmem.errors import FormatError
from gitmem.home import Home
from gitmem.llm.agents import claude, codex, cursor
from gitmem.llm.agents.scratch import Scratch
from gitmem.llm.answer import Reply
from gitmem.llm.failures import Unavailable, timed_out

_ASK = {"cursor-agent": cursor.ask, "claude": claude.ask, "codex": codex.ask}
_KNOWN_FAILURES = {
    r"rate.?limit|usage limit|hit your .{0,20}limit|quota|too many requests|\b429\b": (
        "{agent} has reached its rate limit."
    ),
    r"\blog(?:ged)? ?in\b|\bsign(?:ed)? ?in\b|authenticat|unauthori[sz]ed|api key|\b401\b": (
        "{agent} asks for a login. Run `{agent}` in a terminal and log in. "
        "To pay with an API key, run `gitmem config set ai.agent_billing true`."
    ),
    r"(?:unknown|unexpected|unrecognized) (?:option|argument)": (
        "{agent} does not know an option that turns its tools off. Update it."
    ),
}


def find(agent: str) -> str | None:
    """Returns the path of the agent's program, if it is installed."""
    found = _which(agent)
    if found is None and agent == "cursor-agent" and (other := _which("agent")):
        # Cursor's newer name for it, which other programs use too.
        return other if "cursor-agent" in Path(os.path.realpath(other)).parts else None
    return found


def _which(name: str) -> str | None:
    # An editor's PATH often lacks the folder that these programs install to.
    return shutil.which(name) or shutil.which(name, path=Path.home() / ".local" / "bin")


def ask(home: Home, settings: Config, question: str, is_answer: Callable[[str], bool]) -> Reply:
    """Run the agent once. The caller holds the model's lock, and with it the scratch folder."""
    agent = settings.ai_agent
    program = find(agent)
    if program is None:
        raise Unavailable(f"{agent} is not on PATH. Install it, or change ai.agent.")
    # Capture drops all that happens under scratch/. One name, since agents keep records for each folder.
    folder = home.path / "scratch" / "model"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        scratch = Scratch(program, folder, settings.ai_timeout)
        ended = _ASK[agent](scratch, settings, question)
    except FormatError as error:  # the agent's own settings, which say where the chat would go
        raise Unavailable(str(error)) from None
    except OSError as error:
        raise Unavailable(
            f"{agent} could not be run: {error.strerror}. Mend that, or change ai.agent."
        ) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    code, output, errors = ended.code, ended.output, ended.errors
    if code == 0 and is_answer(output):
        return Reply(output)
    # Only the last lines, and none of the question, which codex repeats.
    last = (line for text in (output, errors) for line in text.strip().splitlines()[-3:])
    asked = set(question.splitlines())
    ending = "\n".join(line for line in last if line not in asked)
    for pattern, message in _KNOWN_FAILURES.items():
        if re.search(pattern, ending, re.IGNORECASE):
            raise Unavailable(message.format(agent=agent))
    if code is None:
        raise timed_out(agent, settings.ai_timeout)
    if code:
        raise Unavailable(f"{agent} ended with exit code {code}. Check that it works in a terminal.")
    return Reply(output)
