"""What git knows of the checked-out code branch: its earlier names, its own commits, and when it began."""

import re

from gitmem.code.work_tree import WorkTree
from gitmem.model import Source, Turn, stamp_at
from gitmem.patterns import pattern
from gitmem.redact import redact

_TRUNKS = ("main", "master", "trunk", "develop")
_LOG_ENTRY = pattern(r"(?m)^(\w+) \S+@\{(\d+)\} (.*)$")
_RENAME = pattern(r"(?i)branch: renamed refs/heads/(\S+) to ")
_START = pattern(r"(?i)branch: (?:created from|copied) (\S+)")
_SAYS_NOTHING = pattern(r"(?i)(?:fixup!|squash!|amend!|wip\b|\S+$)")
_NEVER = "9"  # sorts after every time


class CodeBranch:
    """The branch that is checked out or, with a detached HEAD, the commits that no branch has."""

    def __init__(self, tree: WorkTree) -> None:
        self._git = tree.git_if_any
        self.name, self.commit = tree.checkout.position()
        # As turns have them, each with the time when it was given up.
        self.names = {redact(self.name): _NEVER}
        self._began = self._first_commit = ""
        self._loose: set[str] = set()
        if self.name:
            self._read_log()
        else:
            loose = self._git(
                "rev-list", "--max-count=1000", "HEAD", "--not", "--branches", "--remotes", "--"
            )
            self._loose = {commit[:12] for commit in [self.commit, *loose.split()] if commit}

    def has(self, made: Turn | Source) -> bool:
        """Whether something was said on this branch, and not on another that had or has one of its names."""
        if not self.name:
            return not made.branch and made.commit[:12] in self._loose
        is_earlier = made.said < self._began and not self._first_commit.startswith(made.commit)
        return made.said < self.names.get(made.branch, "") and not is_earlier

    @property
    def is_trunk(self) -> bool:
        return self.name in self._trunks()

    def subjects(self) -> list[str]:
        """Return the telling subjects of its own commits, oldest first. A branch that it is stacked on has its own."""
        trunks = self._trunks()
        listing = ("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        below = set(self._git(*listing, "--merged=HEAD", "--no-contains=HEAD").split())
        bases = [
            f"^{ref}\n"
            for ref in self._git(*listing).split()
            if (name := re.sub(r"^refs/(?:heads|remotes/[^/]+)/", "", ref)) not in self.names
            if name in trunks or ref in below
        ]
        if self.name in trunks or not bases:
            return []
        options = ("--first-parent", "--no-merges", "--no-show-signature", "--reverse", "--format=%s")
        log = self._git("log", *options, "HEAD", "--stdin", "--", given="".join(bases))
        return [subject for subject in log.split("\n") if subject and not _SAYS_NOTHING.match(subject)]

    def _trunks(self) -> set[str]:
        default = self._git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
        return {*_TRUNKS, default.removeprefix("refs/remotes/origin/")} - {""}

    def _read_log(self) -> None:
        options = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
        log = self._git("log", *options, f"refs/heads/{self.name}", "--")
        for commit, seconds, what in _LOG_ENTRY.findall(log):
            if renamed := _RENAME.match(what):
                self.names.setdefault(redact(renamed[1]), stamp_at(int(seconds) + 1))
            elif start := _START.match(what):
                # One that was fetched began earlier, perhaps on another of the user's machines.
                if not start[1].endswith(tuple(f"/{name}" for name in self.names)):
                    self._began, self._first_commit = stamp_at(int(seconds)), commit
                break
