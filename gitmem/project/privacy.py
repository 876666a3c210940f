"""A project's privacy: whether the `local_only` and `ignore` patterns cover it."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from gitmem.config import Config
from gitmem.project.remote_url import RemoteUrl, normalised

Privacy = Literal["synced", "local", "off"]  # pushed; never pushed; never captured
STRICTNESS: tuple[Privacy, ...] = ("synced", "local", "off")


def strictest(levels: Iterable[Privacy]) -> Privacy:
    return max(levels, key=STRICTNESS.index)


def privacy_of(config: Config, names: Iterable[str]) -> Privacy:
    """Return the privacy that the settings give to a project with these folders, remotes and branches."""
    names = list(names)
    if matching(config.ignore, names):
        return "off"
    return "local" if matching(config.local_only, names) else "synced"


def matching(patterns: Iterable[str], names: list[str]) -> list[str]:
    """Return the patterns that cover one of the names. A pattern covers all that is below what it matches."""
    spelled = [name.replace("\\", "/").lower() + "/" for name in names]
    return [
        pattern
        for pattern in patterns
        if any(
            fnmatchcase(name, glob) or name.startswith(glob[:-1])
            for glob in _globs(pattern)
            for name in spelled
        )
    ]


def _globs(pattern: str) -> list[str]:
    """Return the globs that a pattern stands for, as a URL, an absolute folder, or a bare name at any depth."""
    if RemoteUrl.parse(pattern).scheme != "file":
        forms = [normalised(pattern, Path())]
    elif os.path.isabs(folder := os.path.expanduser(pattern)):
        forms = [folder, os.path.realpath(folder)]
    else:
        forms = [pattern.removesuffix(".git"), "*/" + pattern.removeprefix("**/").removesuffix(".git")]
    return [re.sub(r"(/\*+)?/*$", "", form.replace("\\", "/").lower(), count=1) + "/*" for form in forms]
