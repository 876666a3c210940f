"""Recognises errors in a command's output, and finds the changes that made a failing command pass.

The distiller, the graph and the tool hook all get from an error to its fix through this module. Because of the
hook it imports little, and leaves its patterns to be compiled when they are first used.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.signatures import LONGEST_LINE, mark, stable_words
from gitmem.signatures import Signature as Signature
from gitmem.signatures import distinctive_words as distinctive_words
from gitmem.signatures import is_trouble as is_trouble
from gitmem.signatures import signatures as signatures

MOST_TURNS_TO_FIX = 3  # a command that passes later than this was mended by who knows what
_MOST_CHANGES = 50

# Too common to pick lines from a long output by, but enough once the command is known to have failed.
_COMPLAINT = r"(?i)can't|could not|unable|refused|undefined|invalid|unknown|\bERR[!_]"
# An error in the form that programs print, which prose about errors does not have.
_PRINTED_ERROR = (
    r"\b[A-Z]\w{0,60}(?:Error|Exception)(?: \[\w+\])?: \S.*"
    r"|\b(?:error(?: TS\d+|\[\w+\])|fatal|FATAL|panic|ERR_[A-Z_]+): ? \S.*"
    r"|^(?:Error|error|ERROR): +\S.*"
)
# These lines say that something failed, but not what.
_SAYS_NOTHING = (
    r"(?i)\b\d+ (?:tests? )?(?:failed|failing|errors?|problems?)\b|exit(?:ed with)? (?:code|status)|ELIFECYCLE"
    r"|complete log|^Traceback|\*\*\* \[|(?:build|command|compilation|tests?) fail(?:ed|ure)\W*$"
)
# These commands fail as a way of answering, or pass whatever state the code is in.
_PROVES_NOTHING = r"(?:grep|rg|ls|cat|find|which|echo|head|tail|sed|diff|test|cd|pwd|git|gh)\b"
# Of those, these can still mend something.
_GIT_REPAIRS = r"git (?:pull|fetch|rebase|submodule|lfs|config|remote (?:add|set-url))\b"


class Action(NamedTuple):
    """An edit or a command, as a step of a turn or an item of the index has it."""

    turn: int  # which turn of the chat, counted from any one
    command: str  # empty for an edit
    outcome: str = ""
    output: str = ""


class Recovery(NamedTuple):
    """A command that failed, and passed after something was changed. Actions go by their place in the list."""

    failures: list[int]  # each failure since it last passed
    changes: list[int]  # the edits and the commands that passed, since its last failure
    passed: int


def pasted_error(prose: str) -> str:
    """Return the first error message that a text quotes, if it has the form that programs print."""
    for line in _lines(prose) if ": " in prose else []:
        match = re.search(_PRINTED_ERROR, line)
        if match and not re.search(_SAYS_NOTHING, match[0]):
            opening = line[: match.start()][-1:]
            error = match[0].partition(opening)[0] if opening in ("`", '"') else match[0]
            if len(stable_words(error)) >= 2:
                return error
    return ""


def printed_error(output: str) -> str:
    """Return the line that best says why a command failed. Empty if none says more than that it did."""
    complaints = (line for line in _lines(output) if is_trouble(line) or re.search(_COMPLAINT, line))
    specific = (line for line in complaints if not re.search(_SAYS_NOTHING, line))
    return pasted_error(output) or next((line for line in specific if len(stable_words(line)) >= 2), "")


def errors_of(output: str) -> list[str]:
    """Return an output's signatures as texts, by which the same error is known in another chat."""
    return [" ".join(signature) for signature in signatures(output)]


def quotes_error(text: str, errors: Sequence[str]) -> bool:
    """Whether a text has one of these errors word for word. One of fewer than three words could be there by chance."""
    told = f" {' '.join(distinctive_words(text))} "
    return any(error.count(" ") > 1 and f" {error} " in told for error in errors)


def error_marks(seen: Sequence[Signature]) -> list[str]:
    """Return a hash of each signature, by which a team file knows an error without quoting it."""
    return [mark(" ".join(signature)) for signature in seen]


def plain_command(command: str) -> str:
    """Return a command without the `cd` before it and the `2>&1` after it, so that two runs compare equal."""
    return re.sub(r"^(?:cd \S+ *(?:&&|;) *)+| 2>&1$", "", " ".join(command[:500].split()))


def is_check(command: str, output: str = "") -> bool:
    """Whether it shows something about the project when this command fails."""
    plain = plain_command(command)
    return not re.match(_PROVES_NOTHING, plain) or (plain.startswith("git ") and bool(pasted_error(output)))


def recoveries(actions: Sequence[Action], edits_listed_once: bool = False) -> list[Recovery]:
    """Find each command that failed, and then passed for the rest of a turn after something was changed.

    The index lists a file's edits once a turn, where the first was. With `edits_listed_once`, an edit earlier in
    the turn that passes therefore counts if no other change does.
    """
    failing: dict[str, list[int]] = {}
    changes: list[int] = []
    found: dict[tuple[str, int], Recovery] = {}
    for at, action in enumerate(actions):
        command = plain_command(action.command)
        if action.outcome == "failed" and command and is_check(command, action.output):
            failing.setdefault(command, []).append(at)
            found.pop((command, action.turn), None)
        elif action.outcome == "ok" and command in failing:
            failures = failing.pop(command)
            made = [each for each in changes[-_MOST_CHANGES:] if each > failures[-1]]
            if edits_listed_once and not made:
                edits = (each for each in changes[-_MOST_CHANGES:] if not actions[each].command)
                made = [each for each in edits if actions[each].turn == action.turn]
            if made and action.turn - actions[failures[-1]].turn <= MOST_TURNS_TO_FIX:
                found[command, action.turn] = Recovery(failures, made, at)
        elif not command or (
            action.outcome == "ok" and (is_check(command) or re.match(_GIT_REPAIRS, command))
        ):
            changes.append(at)
    return list(found.values())


def indexed_action(turn: int, kind: str, text: str, outcome: str) -> Action:
    """Return the action for a `file_edit` or `shell` item of the index, whose text has the output after a line."""
    command, _, output = text.partition("\n")
    return Action(turn, command, outcome, output) if kind == "shell" else Action(turn, "")


def _lines(text: str) -> list[str]:
    return [line[:LONGEST_LINE].strip().removeprefix("E ").strip() for line in text.split("\n")]
