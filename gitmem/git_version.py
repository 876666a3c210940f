"""The oldest git that gitmem works with."""

import re
import tempfile
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git import ask

OLDEST = (2, 31)  # for `git bundle create --stdin`


def require() -> str:
    """Returns git's own words for its version, and refuses one that is too old."""
    said = ask(Path(tempfile.gettempdir()), "--version") or ""
    found = re.search(r"(\d+)\.(\d+)", said)
    if not found:
        raise GitmemError("git cannot be run. Check that `git --version` works, then try again.")
    if (int(found[1]), int(found[2])) < OLDEST:
        raise GitmemError(
            f"gitmem needs git {OLDEST[0]}.{OLDEST[1]} or newer, and this is {said}. Upgrade git, then try again."
        )
    return said
