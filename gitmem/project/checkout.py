"""What git can say of a folder."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from gitmem.git import ask
from gitmem.project.remote_url import RemoteUrl, normalised


@dataclass(frozen=True)
class Checkout:
    folder: Path  # the workspace
    top: Path  # the top of its work tree; outside git, the folder itself
    git_folder: Path | None = None  # shared by all its worktrees
    remotes: list[str] = field(default_factory=list)  # normalised, origin first
    shallow: bool = False

    @classmethod
    def at(cls, folder: Path) -> "Checkout | None":
        """None for the home folder and the root, which are no project."""
        folder = Path(os.path.realpath(folder)) if folder.is_absolute() else folder
        if _is_no_project(folder):
            return None
        facts = ask(folder, "rev-parse", "--show-toplevel", "--git-common-dir", "--is-shallow-repository")
        lines = (facts or "").splitlines()
        if len(lines) != 3 or _is_no_project(Path(lines[0])):  # dotfiles kept in git make home a repository
            return cls(folder, folder)
        top = Path(lines[0])
        return cls(folder, top, (folder / lines[1]).resolve(), _remotes(top), lines[2] == "true")

    @property
    def place(self) -> Path:
        """The same for a repository's worktrees and subfolders."""
        if self.git_folder is None:
            return self.folder
        return self.git_folder.parent if self.git_folder.name == ".git" else self.git_folder

    @property
    def birthmark(self) -> str:
        """Survives a move, and differs for another clone made at the same path."""
        if self.git_folder is None:
            return ""
        written_once = self.git_folder / "description"
        return str(
            written_once.stat().st_mtime_ns if written_once.exists() else self.git_folder.stat().st_ino
        )

    def root_commit(self) -> str:
        if self.git_folder is None or self.shallow:
            return ""
        return ask(self.top, "rev-list", "--max-parents=0", "--first-parent", "HEAD") or ""

    def position(self) -> tuple[str, str]:
        """The code's branch and commit."""
        if self.git_folder is None:
            return "", ""
        return self.branch(), ask(self.top, "rev-parse", "--quiet", "--verify", "HEAD") or ""

    def branch(self) -> str:
        """Empty outside git, and when HEAD is detached."""
        named = self.git_folder and ask(self.top, "symbolic-ref", "--quiet", "HEAD")
        return (named or "").removeprefix("refs/heads/")


def _is_no_project(folder: Path) -> bool:
    return folder == folder.parent or folder == Path.home().resolve()


def _remotes(top: Path) -> list[str]:
    listed = ask(top, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    found = re.findall(r"^remote\.(.+?)\.url (.+)$", listed, re.MULTILINE)
    found.sort(key=lambda remote: (remote[0] != "origin", remote[0] == "upstream", remote[0]))
    return [normalised(_spelled_out(top, url), top) for _, url in found]


def _spelled_out(top: Path, url: str) -> str:
    """Without this machine's shorthands: git's `insteadOf` prefixes and ssh's host aliases."""
    remote = RemoteUrl.parse(url)
    if remote.scheme != "ssh" or re.search(r"\.[a-z0-9]+$", remote.host):
        return url
    url = ask(top, "ls-remote", "--get-url", "--", url) or url
    remote = RemoteUrl.parse(url)
    settings = Path.home() / ".ssh" / "config"
    if remote.scheme != "ssh" or not settings.exists() or not shutil.which("ssh"):
        return url
    command = ["ssh", "-G", "-F", str(settings), "--", remote.host]  # prints settings; connects nowhere
    shown = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    host = re.search(r"^hostname (.+)$", shown.stdout, re.MULTILINE)
    return f"ssh://{host[1]}/{remote.path.lstrip('/')}" if host else url
