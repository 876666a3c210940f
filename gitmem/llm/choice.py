"""Reads from the settings which model is used, with which key, and what it may be sent."""

import ipaddress
import os
from urllib.parse import urlsplit

from gitmem import config, secrets_store
from gitmem.config import AGENTS, API_KEY, Config
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.llm.usage import Usage
from gitmem.project.privacy import Privacy

KEY_VARIABLE = "GITMEM_AI_API_KEY"


def name(settings: Config) -> str:
    """Return the model's name as the user is shown it."""
    if settings.ai_agent:
        return settings.ai_agent + (f" ({model})" if (model := model_of(settings)) else "")
    return f"{settings.ai_model or 'no model'} at {urlsplit(settings.ai_base_url).netloc or 'no endpoint'}"


def model_of(settings: Config) -> str:
    """Return the model to ask for. Claude Code's own default would use up the user's limits."""
    return settings.ai_model or ("haiku" if settings.ai_agent == "claude" else "")


def missing(settings: Config) -> str:
    """Return a sentence on what must still be set before a call can be made, if anything."""
    if not (settings.ai_agent or settings.ai_base_url):
        return "ai.enabled is on, but no model is chosen. Set ai.agent, or ai.base_url and ai.model."
    if not (settings.ai_agent or settings.ai_model):
        return "The endpoint needs a model's name. Run `gitmem config set ai.model NAME`."
    return ""


def is_on_this_machine(settings: Config) -> bool:
    return is_loopback(urlsplit(settings.ai_base_url).hostname or "") and not settings.ai_agent


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_public(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".local", ".lan", ".internal", ".home.arpa"))


def may_read(settings: Config, privacy: Privacy) -> bool:
    """Whether the model may be sent a project's chats. One that is kept on this machine is not sent off it."""
    return privacy == "synced" or (privacy == "local" and is_on_this_machine(settings))


def exposes_key(url: str) -> bool:
    """Whether a key would cross the internet unencrypted."""
    parts = urlsplit(url)
    return is_public(parts.hostname or "") and parts.scheme == "http"


def settings_for(answer: str, model: str | None) -> dict[str, object]:
    """Return the settings for `init`'s one-line choice: an agent, a URL, or none."""
    answer = answer.strip()
    if answer.lower() in ("", "none", "no", "n", "off"):
        return {"ai.enabled": False}
    if answer.lower() in AGENTS:
        chosen = {"ai.agent": answer, "ai.model": model or ""}
    elif "://" not in answer:
        raise GitmemError(f"Choose {', '.join(AGENTS)}, an endpoint's URL, or none.")
    elif not model:
        raise GitmemError("An endpoint needs a model's name. Give it after the URL, or with --ai-model.")
    else:
        chosen = {"ai.agent": "", "ai.base_url": answer, "ai.model": model}
    return dict(config.checked(*pair) for pair in chosen.items()) | {"ai.enabled": True}


def try_afresh(home: Home) -> None:
    """Forget the last failure, which says nothing once the settings have changed."""
    usage = Usage.load(home)
    if usage.failure or usage.context:
        usage.forget_failure()
        usage.context = 0
        usage.save(home)


def key(home: Home, settings: Config) -> str:
    """Return the endpoint's key from the environment, the settings or the keyring, in that order."""
    given = os.environ.get(KEY_VARIABLE, "").strip() or settings.ai_api_key
    return str(config.checked(API_KEY, given or secrets_store.load(home, API_KEY) or "")[1])


def key_location(home: Home, settings: Config) -> str:
    """Say where the key is kept. Empty when there is none."""
    if os.environ.get(KEY_VARIABLE, "").strip():
        return KEY_VARIABLE
    if settings.ai_api_key:
        return home.config.name
    places = {"keyring": "the system's keyring", "file": "an owner-only file", None: ""}
    return places[secrets_store.location(home, API_KEY)]


def set_key(home: Home, value: str) -> None:
    """Store the endpoint's key. An empty value removes it."""
    _, value = config.checked(API_KEY, value)
    if value:
        secrets_store.save(home, API_KEY, value)
    else:
        secrets_store.delete(home, API_KEY)
    config.remove(home, API_KEY)  # one written there by hand would prevail
