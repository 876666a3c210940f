"""The operations that read and change the settings, those of the optional model included."""

from collections.abc import Mapping

from gitmem import config
from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.llm import choice
from gitmem.project.remote_url import without_credentials
from gitmem.store.layout import PROJECT_PREFIX
from gitmem.text import count


def shown(app: App) -> dict[str, object]:
    """Return every setting as it may be shown: URLs without credentials, and no API key."""
    values = {name: _without_credentials(app.config.get(name)) for name in config.SETTINGS}
    place = choice.key_location(app.home, app.config)
    return values | {config.API_KEY: f"(hidden, in {place})" if place else ""}


def change(app: App, key: str, value: str | None) -> list[str]:
    """Set a setting or, with None, return it to its default. Returns warnings for the user."""
    if key in ("remote", "project_remotes") and value:
        raise GitmemError(
            "A remote is checked before it is used. Run `gitmem init --remote URL`, or `gitmem projects remote URL`."
        )
    warnings = []
    if key == config.API_KEY:
        choice.set_key(app.home, value or "")  # outside the lock: a keyring may ask for its password
        app.store.reread_config()
    with app.changing():
        if key in ("ignore", "local_only") and value:
            # `gitmem privacy` writes single projects to the same list, and new patterns must not undo that.
            patterns: list[str] = config.checked(key, value)[1]
            single = [entry for entry in app.config.get(key) if entry.startswith(PROJECT_PREFIX)]
            kept = [entry for entry in single if entry not in patterns] if patterns else []
            app.store.configure(key, patterns + kept)
            if kept:
                warnings.append(
                    f"Kept {', '.join(kept)}. `gitmem privacy synced --project BRANCH` takes one off the list."
                )
        elif key != config.API_KEY:
            app.store.configure(key, config.Config().get(key) if value is None else value)
        if key.startswith("ai."):
            choice.try_afresh(app.home)
    if key in ("ai.agent", "ai.base_url") and value and not app.config.ai_enabled:
        warnings.append("It is not used until you run `gitmem config set ai.enabled true`.")
    return warnings


def choose_model(app: App, chosen: Mapping[str, object]) -> None:
    """Store the settings that `choice.settings_for` gave."""
    with app.store.lock():
        for name, value in chosen.items():
            app.store.configure(name, value)
            choice.try_afresh(app.home)


def what_the_model_gets(app: App) -> list[str]:
    """Tell the user what will be sent to the model, and what it still needs. Empty if there is no model."""
    settings = app.config
    if not settings.ai_enabled:
        return []
    if missing := choice.missing(settings):
        return [missing]
    calls = count(settings.ai_daily_cap, "call")
    lines = [f"Redacted chats will be sent to {choice.name(settings)}, in at most {calls} a day."]
    if settings.ai_agent:
        from gitmem.llm.agent_cli import find

        if not find(settings.ai_agent):
            lines.append(f"{settings.ai_agent} is not on PATH. Until it is, chats are distilled without it.")
    elif not (choice.is_on_this_machine(settings) or choice.key_location(app.home, settings)):
        lines.append("If it needs a key, run `gitmem config set ai.api_key`.")
    return lines


def _without_credentials(value: object) -> object:
    if isinstance(value, list):
        return [_without_credentials(item) for item in value]
    return without_credentials(value) if isinstance(value, str) else value
