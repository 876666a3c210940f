"""The command `config`."""

import json
import sys
from typing import Annotated

import typer

from gitmem.app import settings
from gitmem.app.core import App
from gitmem.cli.common import JsonOption, open_app
from gitmem.cli.output import can_ask, paint, print_json, say, warn
from gitmem.config import API_KEY, SETTINGS, known_key
from gitmem.errors import GitmemError
from gitmem.sync.encrypted import keys


def config(
    action: Annotated[str, typer.Argument(metavar="[get|set|unset]")] = "get",
    key: Annotated[str | None, typer.Argument(metavar="[KEY]")] = None,
    value: Annotated[str | None, typer.Argument(metavar="[VALUE]")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show or change settings.

    Example: gitmem config set context_budget 2000

    `gitmem config set ai.api_key` with no value reads the key from the terminal or a pipe.

    `gitmem config get encryption.key [URL]` shows an encrypted remote's key. Nothing else does.
    """
    app = open_app()
    if key and key.lower() == keys.SETTING:
        _show_encryption_key(app, action, value, as_json)
        return
    if action == "set" and key and value is None and known_key(key) == API_KEY:
        value = _key_from_input()
    if action in ("set", "unset") and key and (value is None) == (action == "unset"):
        for warning in settings.change(app, known_key(key), value):
            warn(warning)
    elif action not in ("get", "list") or value is not None:
        raise GitmemError(
            "Use `gitmem config get [KEY]`, `gitmem config set KEY VALUE` or `gitmem config unset KEY`."
        )
    values = settings.shown(app)
    if key:
        shown = values[known_key(key)]
        say(shown if isinstance(shown, str) and not as_json else json.dumps(shown))
    elif as_json:
        print_json(values)
    else:
        for name, setting in SETTINGS.items():
            say(
                f"{f'{name} = {json.dumps(values[name])}':<36} {paint('# ' + setting.metadata['meaning'], 'dim')}"
            )


def _show_encryption_key(app: App, action: str, url: str | None, as_json: bool) -> None:
    from gitmem.app.remotes import key_of

    if action != "get":
        raise GitmemError(
            "A key is checked before it is used. Run `gitmem init --remote URL --key-file PATH`."
        )
    key = key_of(app, url)
    say(json.dumps(key) if as_json else key)


def _key_from_input() -> str:
    """Read the key from the terminal or a pipe, which keeps it out of the shell's history and the process list."""
    key = typer.prompt("Key", hide_input=True, err=True) if can_ask() else sys.stdin.readline()
    if not key.strip():
        raise GitmemError("No key was given. Type it at a terminal, or pipe it in.")
    return str(key).strip()
