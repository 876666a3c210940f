"""Finds the commit messages of a checkout that give a reason and were not reverted, and makes items of them."""

import os
import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git import ask
from gitmem.index.items import Item, cited, pieces
from gitmem.model import stamp
from gitmem.redact import Redactor, redact
from gitmem.text import one_line, printable, shorten, words

MOST_READ = 10_000  # commits
MOST_KEPT = 2_000
LONGEST_MESSAGE = 3_600  # characters
_MOST_SCANNED = 20_000  # characters; more than is kept, so that a secret is masked before a cut can halve it
_MOST_PATHS = 20
_LEAST_WORDS = 8
_TRAILER = re.compile(
    r"(?im)^[ \t]*(?:(?:[\w-]{1,30}-(?:by|to|id|on|with)|cc|author):.*|\(cherry picked from commit \w+\)"
    r"|\W{0,4}Generated with .*|This reverts commit \w+(?:, reversing\s+changes made to \w+)?\.?)$"
)
_ADDRESS = re.compile(r"<?(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[^\W\d]{2,}\b(?!:\w)>?")
_REVERTS = re.compile(
    r"This reverts commit ([0-9a-f]{7,64})(?:, reversing\s+changes made to ([0-9a-f]{7,64}))?"
)
_REVERT_SUBJECT = re.compile(r'(?i)revert:? "(.+)"')
_PULL_NUMBER = re.compile(r" \(#\d+\)$")
_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|otherwise|due to|to (?:avoid|prevent)|the reason|on purpose|deliberately"
    r"|weil|porque|parce|потому|чтобы|из-за)\b|, so |因为|由于|ため"
)
_LISTED = re.compile(r"\s*(?:[-*•]|\d+\.) ")
_ROUTINE = re.compile(
    r"(?i)(?:\w+\(deps(?:-dev)?\)|bump \S+ from |bump the |fixup!|squash!|merge (?:remote|branch))"
)


class CommitMessage(NamedTuple):
    """A commit of the user's code, as far as the index needs it."""

    sha: str
    seconds: str  # since 1970, as git prints them
    subject: str
    body: str


def head_of(top: Path) -> str:
    return ask(top, "rev-parse", "--quiet", "--verify", "HEAD") or ""


def with_reasons(top: Path, head: str) -> list[CommitMessage]:
    """Return the commits that are worth indexing, newest first."""
    return list(islice(filter(_gives_reason, _not_reverted(top, _log(top, head))), MOST_KEPT)) if head else []


def files_of(top: Path, commits: list[CommitMessage]) -> dict[str, list[str]]:
    """Return the paths that each commit changed, by its sha, with one call of git."""
    shas = {commit.sha for commit in commits}
    options = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-renames")
    given = "".join(f"{sha}\n" for sha in shas).encode()
    files: dict[str, list[str]] = {sha: [] for sha in shas}
    current: list[str] = []
    for field in ((shas and ask(top, "diff-tree", *options, given=given)) or "").split("\0"):
        if field in shas:
            current = files[field]
        elif field and len(current) < _MOST_PATHS:
            current.append(one_line(printable(field)))
    return files


def of_commit(commit: CommitMessage, files: list[str], is_private: Callable[[str], bool]) -> list[Item]:
    """Return a message's redacted items. A commit of private files alone has none, as it tells what they hold."""
    # A team file is named by its words, which reach the agent only as team memory.
    shown = [path for path in files if not is_private(path) and not path.startswith(".gitmem/memory/")]
    if files and not shown:
        return []
    message = Redactor(commit.sha).scrub(printable(f"{commit.subject}\n{commit.body}"[:_MOST_SCANNED]))
    subject, _, body = _ADDRESS.sub("[address]", _TRAILER.sub("", message)).partition("\n")
    seconds = min(int(commit.seconds), int(time.time())) if commit.seconds.isdigit() else 0
    said, paths = stamp(datetime.fromtimestamp(seconds, UTC)), redact("\n".join(shown))
    return [
        cited(
            "commit", f"commit {commit.sha[:10]}", f"{shorten(subject, 300)}\n{piece}".strip(), at
        )._replace(said=said, paths=paths)
        for at, piece in enumerate(list(pieces(shorten(body.strip(), LONGEST_MESSAGE))) or [""])
    ]


def _log(top: Path, head: str) -> list[CommitMessage]:
    form = "--format=%x00%H%x00%at%x00%B%x00"
    printed = ask(top, "rev-list", f"--max-count={MOST_READ}", "--encoding=UTF-8", form, head, "--")
    if printed is None:
        raise GitmemError(f"git cannot read the history of {top}. Run `git fsck` there.")
    fields = os.fsencode(printed).decode(errors="replace").replace("\r\n", "\n").split("\0")
    messages = (message[:_MOST_SCANNED].strip().partition("\n") for message in fields[3::4])
    return [
        CommitMessage(sha, seconds, subject, body)
        for sha, seconds, (subject, _, body) in zip(fields[1::4], fields[2::4], messages, strict=False)
    ]


def _not_reverted(top: Path, log: list[CommitMessage]) -> Iterator[CommitMessage]:
    """Yield the commits of a log, newest first, that no later commit reverts.

    A revert that was itself reverted undoes nothing. One that names no known commit, as after a rebase or a
    squash, is matched by the subject that it quotes.
    """
    known = {commit.sha[:7] for commit in log}
    reverted: dict[str, set[str]] = {}  # by their first seven digits
    subjects: set[str] = set()
    for commit in log:
        subject = _PULL_NUMBER.sub("", commit.subject)
        if subject in subjects or commit.sha.startswith(tuple(reverted.get(commit.sha[:7], ()))):
            subjects.discard(subject)
            continue
        named = [(sha, parent) for sha, parent in _REVERTS.findall(commit.body) if sha[:7] in known]
        for sha, parent in named:
            # Reverting a merge undoes all the commits that it brought in.
            merged = parent and ask(top, "rev-list", f"--max-count={MOST_READ}", f"{parent}..{sha}", "--")
            for each in (sha, *(merged or "").split()):
                reverted.setdefault(each[:7], set()).add(each)
        if not named and (quoted := _REVERT_SUBJECT.match(subject)):
            subjects.add(_PULL_NUMBER.sub("", quoted[1]))
        yield commit


def _gives_reason(commit: CommitMessage) -> bool:
    """Whether it has a word such as "because", or prose in its body. A list alone only says what changed."""
    body = _TRAILER.sub("", commit.body[:LONGEST_MESSAGE])
    if _ROUTINE.match(commit.subject) and not _REASON.search(commit.subject):
        return False
    if _REASON.search(f"{commit.subject}\n{body}"):
        return True
    prose = [line for line in body.split("\n") if not _LISTED.match(line) and not line.startswith("  ")]
    return len(words(" ".join(prose))) >= _LEAST_WORDS
