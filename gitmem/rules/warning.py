"""Warning in the rules files when they cannot be rendered, since the store or the settings are what is broken."""

from contextlib import suppress
from pathlib import Path

from gitmem.editors.rules_file import RULES_PATH, write_rules
from gitmem.errors import GitmemError
from gitmem.files import read_state, write_state
from gitmem.home import Home
from gitmem.rules.render import health_line, with_health_line


def warn_in_rules_files(home: Home) -> None:
    if not (line := health_line(home)):
        return
    with home.lock("store"):
        record = home.state / "workspaces.json"
        known = read_state(record)
        # So that the next refresh renders them all, and takes the line out.
        write_state(record, {folder: entry | {"written": ""} for folder, entry in known.items()})
        for folder in map(Path, known):
            with suppress(GitmemError, OSError, ValueError):
                write_rules(folder, with_health_line((folder / RULES_PATH).read_bytes().decode(), line))
