"""The two files that describe a branch: FORMAT.md and project.md."""

import re
from dataclasses import dataclass, field

from gitmem.errors import FormatError, GitmemError
from gitmem.store import frontmatter
from gitmem.store.layout import FORMAT_FILE, PROJECT_FILE
from gitmem.store.repo import Repo

FORMAT_VERSION = 2


@dataclass
class Format:
    """The content of FORMAT.md. The epoch rises with each purge, and histories merge only at the same epoch."""

    version: int = FORMAT_VERSION
    epoch: int = 0

    def render(self) -> bytes:
        body = "This branch is gitmem memory. Edit or delete any memory, but leave this file as it is."
        return frontmatter.join({"format": self.version, "epoch": self.epoch}, body)


@dataclass
class ProjectFile:
    """The content of project.md. `gitmem.project.aliases` explains the aliases."""

    name: str
    aliases: list[str]
    extra: frontmatter.Fields = field(default_factory=dict)

    def render(self) -> bytes:
        body = "The aliases say which code repositories and folders are this project."
        return frontmatter.join({"name": self.name, "aliases": sorted(self.aliases)} | self.extra, body)


def read_format(repo: Repo, commit: str | None) -> Format | None:
    """Read a commit's FORMAT.md. Return None if it is missing or broken, as where gitmem never wrote."""
    try:
        fields, _ = frontmatter.split(repo.read(commit, FORMAT_FILE) or b"")
    except FormatError:
        return None
    # Whatever form a later release gives these, its first number is enough to keep off the branch.
    version, epoch = (
        re.search(r"\d{1,9}", frontmatter.take_text(fields, name)) for name in ("format", "epoch")
    )
    return Format(int(version[0]), int(epoch[0]) if epoch else 0) if version else None


def upgraded_format(repo: Repo, *commits: str | None) -> dict[str, bytes | None]:
    """Return FORMAT.md for a new commit on top of these, or nothing if all have the current format.

    Every file of format 1 is a valid file of format 2, so this is the whole migration. Its purpose is to stop an
    older gitmem, which would misread the newer files, from merging them.
    """
    found = [read_format(repo, commit) for commit in commits]
    if all(each and each.version == FORMAT_VERSION for each in found):
        return {}
    return {FORMAT_FILE: Format(epoch=max((each.epoch for each in found if each), default=0)).render()}


def check_writable(repo: Repo, branch: str, commit: str | None) -> None:
    """Refuse a commit that a newer gitmem wrote, since writing on top of it could lose what we cannot read."""
    found = read_format(repo, commit)
    if found and found.version > FORMAT_VERSION:
        raise GitmemError(
            f"{branch} is in format {found.version}, and this gitmem writes format {FORMAT_VERSION}. "
            "Upgrade gitmem; nothing is written to that branch until then."
        )


def read_project(repo: Repo, commit: str | None) -> ProjectFile | None:
    try:
        return parse_project(repo.read(commit, PROJECT_FILE) or b"")
    except FormatError:  # too large
        return None


def parse_project(data: bytes) -> ProjectFile | None:
    try:
        fields, _ = frontmatter.split(data)
    except FormatError:
        return None
    name, aliases = frontmatter.take_text(fields, "name"), frontmatter.take_list(fields, "aliases")
    return ProjectFile(name, aliases, fields) if name or aliases else None
