"""What the code's own repository knows of the team files: who changed one, and what the last pull brought."""

import re
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from gitmem.git import ask
from gitmem.model import stamp_at
from gitmem.redact import redact
from gitmem.store.repo import Commit
from gitmem.team.folder import FOLDER
from gitmem.text import one_line, printable

_MOST_COMMITS = 100
_RECENT_SECONDS = 7 * 86400


class Pull(NamedTuple):
    """How a pull, merge or rebase changed the team files."""

    time: str
    added: int
    changed: int
    removed: int


def commits_of(top: Path, path: str) -> list[Commit]:
    """List the commits that changed a team file, oldest first. A renamed file is followed if it is unchanged.

    Team files look alike, so git's usual guess would take a new one for a copy of another, with another author.
    """
    options = ("--follow", "-M100%", "--no-show-signature", f"--max-count={_MOST_COMMITS}", "-z")
    printed = ask(top, "log", *options, "--format=%H%n%at%n%aN%n%s", "--", f":(literal){path}") or ""
    rows = (row.split("\n", 3) for row in printed.split("\0") if row.count("\n") >= 3)
    return [
        Commit(
            name, [], _time(seconds), one_line(printable(author)), redact(one_line(printable(subject))), {}
        )
        for name, seconds, author, subject in rows
    ][::-1]


def last_pull(top: Path) -> Pull | None:
    """Return the latest pull of the past week that changed the team files, by the log that git keeps of HEAD."""
    options = ("--walk-reflogs", "--no-show-signature", f"--max-count={_MOST_COMMITS}", "--date=unix")
    moves = re.findall(
        r"(?m)^(\w+) HEAD@\{(\d+)\} (.*)",
        ask(top, "log", *options, "--format=%H %gd %gs", "HEAD", "--") or "",
    )
    # A rebase is logged step by step. Its last step stands for them all.
    moves = [move for move in moves if not re.match(r"(?:pull|rebase)[^:]*\((?!finish)\w+\):", move[2])]
    for (new, seconds, what), (old, _, _) in pairwise(moves):
        if time.time() - int(seconds) > _RECENT_SECONDS:
            break
        if what.startswith(("pull", "merge", "rebase", "commit (merge)")):
            listed = (
                ask(top, "diff-tree", "-r", "--name-status", "--no-renames", old, new, "--", FOLDER) or ""
            )
            if kinds := Counter(line[0] for line in listed.splitlines()):
                return Pull(_time(seconds), kinds["A"], kinds["M"] + kinds["T"], kinds["D"])
    return None


def _time(seconds: str) -> str:
    return stamp_at(min(int(seconds) if seconds.isdigit() else 0, time.time()))
