"""config.toml: every setting, its default and what it accepts."""

import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any
from urllib.parse import urlsplit

from gitmem import health, state
from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.home import Home

AGENTS = ("cursor-agent", "claude", "codex")
API_KEY = "ai.api_key"
ROUTE = " -> "  # between a pattern and its remote
# These settings keep memory off a remote. memory.git has a copy, which counts if config.toml has lost one.
GUARDING = ("ignore", "local_only", "project_remotes")


def _whole_number(low: int, high: int) -> Callable[[object], int]:
    def accept(value: object) -> int:
        digits = str(value).strip()
        if not (digits.isascii() and digits.isdigit() and len(digits) < 10 and low <= int(digits) <= high):
            raise ValueError(f"a whole number from {low} to {high}")
        return int(digits)

    return accept


def _one_of(*choices: str) -> Callable[[object], str]:
    def accept(value: object) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(filter(None, choices))}")
        return str(value).lower()

    return accept


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip()


def _switch(value: object) -> bool:
    spelled = str(value).strip().lower()
    if spelled not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("true or false")
    return spelled in ("true", "yes", "on", "1")


def _matching(pattern: str, wanted: str) -> Callable[[object], str]:
    def accept(value: object) -> str:
        if _text(value) and not re.fullmatch(pattern, _text(value)):
            raise ValueError(wanted)
        return _text(value)

    return accept


def _web_address(value: object) -> str:
    address = _text(value)
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if address and (not sound or "@" in parts.netloc or re.search(r"[\s\\]", address)):
        raise ValueError(f"a URL such as http://localhost:11434/v1, with any key in {API_KEY} and not in it")
    return address


def _patterns(value: object) -> list[str]:
    if isinstance(value, str):
        value = tomllib.loads(f"v = {value}")["v"] if value.startswith("[") else value.split(",")
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError('a list of patterns, such as ["~/work", "github.com/acme/*"]')
    return [item.strip() for item in value if item.strip()]


def _routes(value: object) -> list[str]:
    routes = _patterns(value)
    if not all(re.fullmatch(rf"\S.*{ROUTE}[^\s-].*", route) for route in routes):
        raise ValueError(f'a list such as ["github.com/acme/*{ROUTE}git@github.com:acme/my-memory.git"]')
    return routes


def _setting(default: object, accept: Callable[[object], object], meaning: str, secret: bool = False) -> Any:
    metadata = {"accept": accept, "meaning": meaning}
    return field(default_factory=lambda: accept(default), metadata=metadata, repr=not secret)


@dataclass(frozen=True)
class Config:
    """The settings. Each field declares its default, what it accepts, and the help that `gitmem config` shows."""

    context_budget: int = _setting(1500, _whole_number(100, 25_000), "Tokens in the rules file")
    max_sessions_in_context: int = _setting(
        3, _whole_number(0, 50), "Recent chats whose open work is in the rules file"
    )
    log_level: str = _setting("info", _one_of("debug", "info", "warning", "error"), "Detail in the log")
    remote: str = _setting("", _text, "Where memory is pushed; set by `gitmem init --remote`")
    project_remotes: list[str] = _setting([], _routes, "Other remotes; set by `gitmem projects remote`")
    sync_timeout: int = _setting(25, _whole_number(1, 3600), "Seconds a silent remote is waited for")
    local_only: list[str] = _setting([], _patterns, "Folders and remotes whose memory is never pushed")
    ignore: list[str] = _setting([], _patterns, "Folders and remotes that are never captured")
    agent_notes: bool = _setting(
        True, _switch, "Whether the agent is asked to save memory with closing lines"
    )
    learn_from_headless: bool = _setting(
        False, _switch, "Whether the prompt of `claude -p` or `codex exec` counts as your words"
    )
    ai_enabled: bool = _setting(False, _switch, "Whether a model also reads finished chats")
    ai_agent: str = _setting("", _one_of("", *AGENTS), f"{', '.join(AGENTS)}; used instead of ai.base_url")
    ai_base_url: str = _setting("", _web_address, "An OpenAI-compatible endpoint")
    ai_model: str = _setting("", _matching(r"[\w/@][\w.:/@+=,\[\] -]*", "a model's name"), "The model's name")
    ai_api_key: str = _setting(
        "", _matching("[!-~]+", "a key, without spaces"), "The endpoint's key", secret=True
    )
    ai_agent_billing: bool = _setting(False, _switch, "Whether ai.agent may use an API key that it finds")
    ai_context: int = _setting(
        0, _whole_number(0, 10_000_000), "Tokens that the model can hold; 0 assumes 4,096 for a local one"
    )
    ai_daily_cap: int = _setting(40, _whole_number(0, 100_000), "Calls to the model in a day")
    ai_timeout: int = _setting(50, _whole_number(1, 3600), "Seconds that one call may take")
    ai_pause: int = _setting(600, _whole_number(0, 86_400), "Seconds of quiet after which a chat is read")

    @property
    def remotes(self) -> dict[str, list[str]]:
        """The patterns that each remote serves. The main remote comes first, and has none."""
        remotes: dict[str, list[str]] = {self.remote: []} if self.remote else {}
        for pattern, _, url in (route.rpartition(ROUTE) for route in self.project_remotes):
            if url != self.remote:
                remotes.setdefault(url, []).append(pattern)
        return remotes

    def get(self, key: str) -> Any:
        """Return a setting by the name that the user types, such as `ai.model`."""
        return getattr(self, SETTINGS[known_key(key)].name)


SETTINGS = {re.sub("^ai_", "ai.", setting.name): setting for setting in fields(Config)}


def known_key(key: str) -> str:
    """Return a setting's proper name, or raise an error that suggests the closest."""
    spelled = key.lower().replace("-", "_")
    if spelled in SETTINGS:
        return spelled
    import difflib

    close = difflib.get_close_matches(spelled, SETTINGS, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(SETTINGS)}."
    raise GitmemError(f"There is no setting {key!r}. {hint}")


def load(home: Home) -> Config:
    """Read the settings. A privacy setting that config.toml has lost is taken from gitmem's copy, and reported."""
    values, kept = _stated(home), _read_copy(home)
    lost = {key: value for key, value in kept.items() if key not in values}
    if _privacy_settings(lost | values) != kept:  # as after an edit by hand
        with suppress(OSError, GitmemError), home.lock("config", wait=0):
            _write_copy(home, _read_copy(home) | _stated(home))
    if lost:
        key = min(lost)
        health.report(
            home,
            "settings",
            f"{home.config} has lost {' and '.join(lost)}, so gitmem's own copy is used. Check `gitmem config`: "
            f"setting anything writes it back, and `gitmem config unset {key}` lifts it.",
        )
    else:
        health.clear(home, "settings")
    return Config(**{SETTINGS[key].name: value for key, value in (lost | values).items()})


def _stated(home: Home) -> dict[str, Any]:
    """Return what config.toml says. A mistake is an error: a misspelt `ignore` would capture what it should keep
    out.
    """
    try:
        return dict(checked(key, value) for key, value in _flattened(tomllib.loads(_read(home))))
    except (ValueError, GitmemError) as error:
        raise GitmemError(f"{home.config}: {str(error).rstrip('.')}. Correct that file.") from None


def _privacy_settings(values: dict[str, Any]) -> dict[str, Any]:
    return {key: values[key] for key in GUARDING if values.get(key)}


def _read_copy(home: Home) -> dict[str, Any]:
    return _privacy_settings(state.PRIVACY_SETTINGS_COPY.read(home))


def _write_copy(home: Home, values: dict[str, Any]) -> None:
    if home.repository.exists() and _privacy_settings(values) != _read_copy(home):
        state.PRIVACY_SETTINGS_COPY.write(home, _privacy_settings(values))


def save(home: Home, key: str, value: object) -> None:
    """Change one setting, keeping the file's comments and layout."""
    key, value = checked(key, value)
    if key == API_KEY:
        raise GitmemError(f"{key} is not kept in {home.config.name}. Run `gitmem config set {key}`.")
    _write(home, key, value)


def remove(home: Home, key: str) -> None:
    _write(home, known_key(key), None)


def _write(home: Home, key: str, value: object) -> None:
    import tomlkit

    with home.lock("config"):
        try:
            document = tomlkit.parse(_read(home))
        except ValueError as error:
            raise GitmemError(f"{home.config}: {error}. Correct that file.") from None
        kept = _read_copy(home)
        for lost in (each for each in kept if _as_written(document, each) not in document):
            document[lost] = kept[lost]
        *tables, name = [key] if _as_written(document, key) in document else key.split(".")
        table: Any = document
        for part in tables:
            table = table.setdefault(_as_written(table, part), tomlkit.table())
            if not isinstance(table, dict):
                raise GitmemError(f"{home.config}: {part} must be a table, [{part}]. Correct that file.")
        if value is None:
            table.pop(_as_written(table, name), None)
        else:
            table[_as_written(table, name)] = value
        write_atomically(home.config.resolve(), tomlkit.dumps(document))
        if key in GUARDING:
            _write_copy(home, kept | {key: value})


def _as_written(table: Any, name: str) -> str:
    """Return a key in the spelling that the user's file has for it."""
    return next((key for key in table if key.lower().replace("-", "_") == name), name)


def _read(home: Home) -> str:
    return home.config.read_text(encoding="utf-8-sig") if home.config.exists() else ""


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def checked(key: str, value: object) -> tuple[str, Any]:
    """Return a setting's proper name and its value in the right type, or raise an error that says what it accepts."""
    key = known_key(key)
    try:
        return key, SETTINGS[key].metadata["accept"](value)
    except tomllib.TOMLDecodeError:
        raise GitmemError(f'{key} must be a list such as ["a", "b"].') from None
    except ValueError as wanted:
        raise GitmemError(f"{key} must be {wanted}.") from None
