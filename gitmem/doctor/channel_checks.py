"""The check of Cursor's channels, which the user finishes in one chat. `editors/cursor/channels.py` explains it."""

from collections.abc import Iterator

from gitmem.app.core import App, require_project
from gitmem.doctor.findings import Installation, Result, ok
from gitmem.editors.cursor import channels
from gitmem.editors.cursor.channels import CHANNELS
from gitmem.project.projects import Project

_AGAIN = "Run `gitmem doctor --channels`"


def begin(app: App, project: Project | None) -> list[str]:
    """Opens the check, and returns the lines that tell the user how to finish it."""
    with app.changing():
        project = app.open_for_writing(require_project(project))
        app.workspaces.add(project, in_cursor=True)
        channels.begin(str(app.home.path))
    return [
        f"Within {channels.OPEN_MINUTES} minutes, open {project.name} in Cursor, start a new chat, and send this:",
        "",
        channels.REQUEST,
        "",
        "When the agent has answered, `gitmem doctor` shows which channels reached its model.",
    ]


def last_result(here: Installation) -> Iterator[Result]:
    """Reports what the last check found."""
    home = str(here.home.path)
    found = channels.results(home)
    if channels.is_open(home):
        yield Result(
            "skipped", f"A check is waiting for a new chat in Cursor, with this prompt: {channels.REQUEST}"
        )
    elif not found:
        yield ok(f"None is known to fail. {_AGAIN} to see, in one chat, what reaches Cursor's model.")
    else:
        titles = {"reached": "Reached the model", "dropped": "Dropped", "unused": "No hook ran for"}
        message = f"Checked on {found.get('day')}, in Cursor {found.get('version') or 'of unknown version'}."
        for outcome, title in titles.items():
            names = [words for name, words in CHANNELS.items() if found.get(name) == outcome]
            message += f" {title}: {', '.join(names)}." if names else ""
        if any(found.get(name) == "reached" for name in (channels.FILE, channels.START, channels.PROMPT)):
            yield ok(message)
        else:
            advice = (
                f"A chat starts without the rules. Update Cursor, and see that `rules` is ok. {_AGAIN} again."
            )
            yield Result("warning", message, advice)
