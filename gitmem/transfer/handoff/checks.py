"""Finds what is verified on a code branch: the tests, builds and checks that ran after its last edit."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from gitmem.code.work_tree import WorkTree
from gitmem.model import Note, Turn
from gitmem.patterns import pattern
from gitmem.rules.commands import as_typed, only_checks
from gitmem.store.repo import Repo
from gitmem.team.folder import FOLDER
from gitmem.team.personal import without_local_paths
from gitmem.text import count, one_line
from gitmem.transfer.handoff.branch import CodeBranch

_EDITS = pattern(
    r"\b(?:sed|perl) -\w*i|\bapply_patch\b|(?:^|[;&|] )(?:mv|patch|tee|(?:cat|echo|printf)\b[^|;&>]*>)\s"
    r"|\bgit (?:merge|rebase|pull|revert|restore|apply|cherry-pick|mv|rm|reset --hard|checkout --|stash(?! list))\s"
)


class _Run(NamedTuple):
    """The last run of one command."""

    note: Note
    turn: Turn
    passed: bool


def verified(
    repo: Repo, head: str | None, notes: list[Note], branch: CodeBranch, tree: WorkTree
) -> Iterator[str]:
    """Yield a sentence for each command that ran after the last edit, failures first. None quotes any output."""
    runs: dict[str, _Run] = {}
    turns = ((note, turn) for note in notes for turn in note.turns if branch.has(turn))
    for note, turn in sorted(turns, key=lambda pair: pair[1].said):
        for step in turn.steps:
            if step.kind == "edit" or (step.kind == "run" and _EDITS.search(f"{step.text} ")):
                runs.clear()
            elif step.kind == "run" and step.outcome in ("ok", "failed") and not turn.hidden:
                command = as_typed(one_line(without_local_paths(step.text, tree.checkout)))
                if only_checks(command):
                    runs[command] = _Run(note, turn, step.outcome == "ok")
    for command, run in sorted(runs.items(), key=lambda item: item[1].passed):
        text = f"`{command}` {'passed' if run.passed else 'FAILED'} on {run.turn.said[:10]}"
        if later := _saved_after(_end_of(run, repo, head), run.turn.commit, tree):
            yield f"{text}, but {count(later, 'file was', 'files were')} saved after that. Run it again."
        else:
            yield f"{text}, after the agent's last edit."


def _end_of(run: _Run, repo: Repo, head: str | None) -> str:
    """Return when a run's turn was stored. Steps have no time of their own."""
    following = min((turn.said for turn in run.note.turns if turn.said > run.turn.said), default="9")
    since = takewhile(lambda commit: commit.time >= run.turn.said, repo.history(head) if head else ())
    stored = min(
        (each.time for each in since if each.trailers.get("Chat") == run.note.chat), default=run.turn.said
    )
    return min(stored, following)


def _saved_after(time: str, commit: str, tree: WorkTree) -> int:
    """Count the tracked files that differ from a commit and were written after a time, as by hand or by a merge."""
    known = commit.isalnum() and tree.resolve(commit)
    later = 0
    for path in tree.git_if_any("diff", "--name-only", "-z", known or "HEAD", "--").split("\0"):
        with suppress(OSError, ValueError):
            if path and not path.startswith(FOLDER):
                saved = (tree.checkout.top / path).lstat().st_mtime
                later += saved > datetime.fromisoformat(time).timestamp()
    return later
