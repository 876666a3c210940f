"""The editors. Each is a package in this folder, found by its parts. The prompt hook imports this.

answers     what the hooks print, with the standard library alone
payloads    `parse`: a hook's input as an Event
transcript  `stored`, `recognises`, `read` and `locate`
install     `TITLE`, `is_present`, `install`, `install_server`, their reverses, and `registered`
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

DEFAULT = "cursor"


def names() -> list[str]:
    folder = os.path.dirname(__file__)
    found = (name for name in os.listdir(folder) if os.path.isfile(os.path.join(folder, name, "answers.py")))
    return sorted(found, key=lambda name: (name != DEFAULT, name))


def part(editor: str, name: str) -> "ModuleType":
    module = f"gitmem.editors.{editor}.{name}"
    __import__(module)  # importlib would cost the hook a millisecond
    return sys.modules[module]
