"""config."""

import json
import sys
from typing import Annotated

import typer

from gitmem import config as settings
from gitmem.app.core import Core
from gitmem.cli.common import JsonOption, open_core
from gitmem.cli.output import can_ask, paint, print_json, say, warn
from gitmem.errors import GitmemError
from gitmem.llm import choice
from gitmem.project.remote_url import without_credentials
from gitmem.store.layout import PROJECT_PREFIX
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
    core = open_core()
    if key and key.lower() == keys.SETTING:
        _show_encryption_key(core, action, value, as_json)
        return
    if action == "set" and key and value is None and settings.known_key(key) == settings.API_KEY:
        value = _key_from_input()
    if action in ("set", "unset") and key and (value is None) == (action == "unset"):
        _change(core, settings.known_key(key), value)
    elif action not in ("get", "list") or value is not None:
        raise GitmemError(
            "Use `gitmem config get [KEY]`, `gitmem config set KEY VALUE` or `gitmem config unset KEY`."
        )
    values = {name: _shown(core.store.config.get(name)) for name in settings.SETTINGS}
    place = choice.key_location(core.home, core.store.config)
    values[settings.API_KEY] = f"(hidden, in {place})" if place else ""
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


def _show_encryption_key(core: Core, action: str, url: str | None, as_json: bool) -> None:
    from gitmem.cli.encryption import key_of

    if action != "get":
        raise GitmemError(
            "A key is checked before it is used. Run `gitmem init --remote URL --key-file PATH`."
        )
    key = key_of(core, url)
    say(json.dumps(key) if as_json else key)


def _change(core: Core, key: str, value: str | None) -> None:
    if key in ("remote", "project_remotes") and value:
        raise GitmemError(
            "A remote is checked before it is used. Run `gitmem init --remote URL`, or `gitmem projects remote URL`."
        )
    if key == settings.API_KEY:
        choice.set_key(core.home, value or "")  # outside the lock: a keyring may ask for its password
        vars(core.store).pop("config", None)
    with core.changing():
        if key in ("ignore", "local_only") and value:
            core.store.configure(key, _with_single_projects(core, key, value))
        elif key != settings.API_KEY:
            core.store.configure(key, settings.Config().get(key) if value is None else value)
        if key.startswith("ai."):
            choice.try_afresh(core.home)
    if key in ("ai.agent", "ai.base_url") and value and not core.store.config.ai_enabled:
        warn("It is not used until you run `gitmem config set ai.enabled true`.")


def _with_single_projects(core: Core, key: str, value: str) -> list[str]:
    """`gitmem privacy` writes to the same list, and new patterns must not undo that unasked."""
    patterns: list[str] = settings.checked(key, value)[1]
    single = [entry for entry in core.store.config.get(key) if entry.startswith(PROJECT_PREFIX)]
    kept = [entry for entry in single if entry not in patterns] if patterns else []
    if kept:
        warn(f"Kept {', '.join(kept)}. `gitmem privacy synced --project BRANCH` takes one off the list.")
    return patterns + kept


def _key_from_input() -> str:
    """So that it is in neither the shell's history nor the list of processes."""
    key = typer.prompt("Key", hide_input=True, err=True) if can_ask() else sys.stdin.readline()
    if not key.strip():
        raise GitmemError("No key was given. Type it at a terminal, or pipe it in.")
    return str(key).strip()


def _shown(value: object) -> object:
    if isinstance(value, list):
        return [_shown(item) for item in value]
    return without_credentials(value) if isinstance(value, str) else value
