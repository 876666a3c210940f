"""Checkouts: what git can say of the folder that an editor has open."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git import Failed, answer, ask
from gitmem.project import sighting
from gitmem.project.remote_url import RemoteUrl, normalised

QUESTION_SECONDS = 10  # for questions that a healthy git answers at once


@dataclass(frozen=True)
class Checkout:
    """A folder, with the repository that it is in, if any.

    If git cannot read the repository, `doubt` says so. Such a folder is never taken for one outside git, since its
    remotes may be private.
    """

    folder: Path  # the workspace
    top: Path  # the top of its work tree; outside git, the folder itself
    git_folder: Path | None = None  # shared by all its worktrees
    remotes: list[str] = field(default_factory=list)  # normalised, origin first
    shallow: bool = False
    clone_id: str = ""  # tells this clone from any other; empty outside git
    is_gone: bool = False  # removed, moved or replaced since it was like this
    doubt: str = ""  # why its repository cannot be told, and what to do about it
    former_remotes: list[str] = field(default_factory=list)  # those it had when the turn began

    @classmethod
    def at(cls, folder: Path) -> "Checkout | None":
        """Look at a folder as it is now. Return None for the home folder and the root, which are no project."""
        folder = Path(os.path.realpath(folder)) if folder.is_absolute() else folder
        if sighting.is_no_project(str(folder)):
            return None
        if not os.path.isdir(folder):
            return cls(folder, folder, is_gone=True, doubt=f"{folder} is gone. Put it back if you can.")
        seen = sighting.sight(str(folder))
        if "top" not in seen:
            return cls(folder, folder)
        found = cls(folder, Path(seen["top"]), Path(seen["git"]), clone_id=seen[sighting.CLONE_ID_KEY])
        try:
            return found._confirmed_by_git()
        except GitmemError as error:
            return replace(found, doubt=_advice(found.top, error))

    @classmethod
    def as_sighted(cls, seen: dict[str, str]) -> "Checkout | None":
        """Return the checkout that a hook saw, whatever has become of its folder since.

        1. The same clone is still there: it is read afresh, and any remotes that it has lost are noted.
        2. It is gone or replaced: it is rebuilt from the git settings that the hook saved.
        3. Those are missing too: it is in doubt.
        """
        folder = Path(seen["folder"])
        now = cls.at(folder)
        if now is None or "top" not in seen:  # a plain folder may since have been put under git
            return cls(folder, folder, is_gone=True) if now and now.is_gone else now
        is_same = now.clone_id == seen[sighting.CLONE_ID_KEY]
        then = cls(
            folder, Path(seen["top"]), Path(seen["git"]), clone_id=seen[sighting.CLONE_ID_KEY], is_gone=True
        )
        try:
            # The usual case is that nothing has changed, and then git need not be asked again.
            if is_same and (now.doubt or sighting.sight(seen["folder"]) == seen):
                return now
            if "config" not in seen:
                raise Failed("it was not readable when the turn began, and is gone now")
            given = os.fsencode(seen["config"])
            listed = answer(
                Path.home(), "config", "--file", "-", "-lz", given=given, timeout=QUESTION_SECONDS
            )
            if "include" in {key.partition(".")[0].removesuffix("if") for key in listed.split("\0")}:
                listed = then._ask_repository("config", "-lz") or listed
            remotes = _remotes(listed, then.top, now.top if is_same else Path.home())
        except GitmemError as error:
            return now if is_same else replace(then, doubt=_advice(then.top, error))
        if is_same:
            return replace(now, former_remotes=[remote for remote in remotes if remote not in now.remotes])
        return replace(then, remotes=remotes, shallow=(Path(seen["git"]) / "shallow").exists())

    @property
    def place(self) -> Path:
        """The folder that stands for the repository, which is the same for all its worktrees and subfolders."""
        if self.git_folder is None:
            return self.folder
        return self.git_folder.parent if self.git_folder.name == ".git" else self.git_folder

    def root_commit(self) -> str:
        """Return the first commit, or "" if there is none or a shallow clone does not have it."""
        question = ("rev-list", "--max-parents=0", "--first-parent", "HEAD")
        return "" if self.shallow else self._ask_repository(*question)

    def position(self) -> tuple[str, str]:
        """Return the code branch and the commit that are checked out."""
        if self.git_folder is None or self.is_gone:
            return "", ""
        return self.branch(), ask(self.top, "rev-parse", "--quiet", "--verify", "HEAD") or ""

    def branch(self) -> str:
        """Return the code branch. It is empty outside git, and when HEAD is detached."""
        named = self.git_folder and not self.is_gone and ask(self.top, "symbolic-ref", "--quiet", "HEAD")
        return (named or "").removeprefix("refs/heads/")

    def _ask_repository(self, *question: str) -> str:
        """Ask git, if this clone is still there. A removed worktree's repository may be."""
        if self.git_folder is None or sighting.clone_id(str(self.git_folder)) != self.clone_id:
            return ""
        return ask(self.place if self.is_gone else self.top, *question) or ""

    def _confirmed_by_git(self) -> "Checkout":
        question = ("rev-parse", "--is-shallow-repository", "--git-common-dir")
        shallow, _, shared = answer(self.folder, *question, timeout=QUESTION_SECONDS).partition("\n")
        if (self.folder / shared).resolve() != self.git_folder:  # git passed over it, to a repository above
            raise Failed("its .git is damaged")
        listed = answer(self.top, "config", "-lz", timeout=QUESTION_SECONDS)
        return replace(self, remotes=_remotes(listed, self.top, self.top), shallow=shallow == "true")


def _advice(top: Path, error: GitmemError) -> str:
    if not isinstance(error, Failed):
        return str(error)
    if "safe.directory" in str(error):
        return f"git refuses {top}, which another user owns. If you trust it, add it to git's safe.directory."
    return f"git cannot read {top}: {str(error).splitlines()[0]}. Make `git status` work there."


def _remotes(config: str, top: Path, ask_in: Path) -> list[str]:
    """Return the normalised remotes in the output of `git config -lz`, with origin first and upstream last."""
    settings = (re.fullmatch(r"remote\.(.+)\.url\n(.+)", setting) for setting in config.split("\0"))
    found = [setting.groups() for setting in settings if setting]
    found.sort(key=lambda remote: (remote[0] != "origin", remote[0] == "upstream", remote[0]))
    return [normalised(_spelled_out(ask_in, url), top) for _, url in found]


def _spelled_out(folder: Path, url: str) -> str:
    """Expand this machine's shorthands in a URL: git's `insteadOf` prefixes and ssh's host aliases."""
    remote = RemoteUrl.parse(url)
    if remote.scheme != "ssh" or re.search(r"\.[a-z0-9]+$", remote.host):
        return url
    url = answer(folder, "ls-remote", "--get-url", "--", url, timeout=QUESTION_SECONDS)
    remote = RemoteUrl.parse(url)
    settings = Path.home() / ".ssh" / "config"
    if remote.scheme != "ssh" or not settings.exists() or not shutil.which("ssh"):
        return url
    command = ["ssh", "-G", "-F", str(settings), "--", remote.host]  # prints settings; connects nowhere
    try:
        shown = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=QUESTION_SECONDS, check=True
        )
    except subprocess.SubprocessError:
        raise GitmemError(f"ssh cannot say which host {remote.host} is. Correct {settings}.") from None
    host = re.search(r"^hostname (\S+)", os.fsdecode(shown.stdout), re.MULTILINE)
    return f"ssh://{host[1]}/{remote.path.lstrip('/')}" if host else url
