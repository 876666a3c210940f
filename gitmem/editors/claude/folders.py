"""Where Claude Code keeps its files."""

import os
from pathlib import Path


def settings_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def state_folder() -> Path:
    """The one that holds .claude.json."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home())
