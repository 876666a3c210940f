"""config."""

import json
from typing import Annotated

import typer

from gitmem import config as settings
from gitmem.cli.common import JsonOption, open_core
from gitmem.cli.output import paint, print_json, say
from gitmem.errors import GitmemError
from gitmem.project.remote_url import without_credentials


def config(
    action: Annotated[str, typer.Argument(metavar="[get|set|unset]")] = "get",
    key: Annotated[str | None, typer.Argument(metavar="[KEY]")] = None,
    value: Annotated[str | None, typer.Argument(metavar="[VALUE]")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show or change settings.

    Example: gitmem config set context_budget 2000
    """
    core = open_core()
    if action in ("set", "unset") and key and (value is None) == (action == "unset"):
        key = settings.known_key(key)
        if key == "remote" and value:
            raise GitmemError("A remote is checked before it is used. Run `gitmem init --remote URL`.")
        with core.changing():
            core.store.configure(key, settings.Config().get(key) if value is None else value)
    elif action not in ("get", "list") or value is not None:
        raise GitmemError(
            "Use `gitmem config get [KEY]`, `gitmem config set KEY VALUE` or `gitmem config unset KEY`."
        )
    values = {name: _shown(core.store.config.get(name)) for name in settings.SETTINGS}
    if key:
        shown = values[settings.known_key(key)]
        say(shown if isinstance(shown, str) and not as_json else json.dumps(shown))
    elif as_json:
        print_json(values)
    else:
        for name, setting in settings.SETTINGS.items():
            say(
                f"{f'{name} = {json.dumps(values[name])}':<36} {paint('# ' + setting.metadata['meaning'], 'dim')}"
            )


def _shown(value: object) -> object:
    if isinstance(value, list):
        return [_shown(item) for item in value]
    return without_credentials(value) if isinstance(value, str) else value
