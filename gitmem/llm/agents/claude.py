"""Asks Claude Code one question. With -p it would bill any API key that it finds, even beside a subscription."""

import json
from typing import Any
from urllib.parse import urlsplit

from gitmem.config import Config
from gitmem.editors.claude.install import state_folder
from gitmem.editors.claude.transcript import settings_folder
from gitmem.editors.settings.encoding import refusal
from gitmem.editors.settings.jsonc import Settings
from gitmem.llm.agents.scratch import Exit, Scratch
from gitmem.llm.choice import is_loopback, model_of
from gitmem.llm.failures import would_bill

_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_SETTINGS = ("--settings", "settings.json")
_ARGUMENTS = (
    *("-p", "--output-format", "text", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
    *(
        "--no-session-persistence",
        "--safe-mode",
        *_SETTINGS,
    ),  # safe mode loads no CLAUDE.md, and keeps the login
    *("--system-prompt", "Do what the message asks."),  # in place of the long one about coding
)


def ask(scratch: Scratch, settings: Config, question: str) -> Exit:
    if settings.ai_agent_billing:
        scratch.write("settings.json", {"disableAllHooks": True})
    else:
        _keep_to_the_subscription(scratch)
    return scratch.run([*_ARGUMENTS, "--model", model_of(settings)], question)


def _keep_to_the_subscription(scratch: Scratch) -> None:
    state, user = _state(), Settings(settings_folder() / "settings.json")
    variables = scratch.environment | (state.get("env") or {}) | user.container(["env"], dict)
    has_key = any(map(variables.get, _KEYS)) or user.get(["apiKeyHelper"])
    host = urlsplit(str(variables.get("ANTHROPIC_BASE_URL", ""))).hostname
    if has_key and host not in (None, "api.anthropic.com") and not is_loopback(host):
        raise would_bill("claude")  # without its key, that gateway would be sent the subscription's token
    for name in _KEYS:
        scratch.environment.pop(name, None)
    # These outrank a key or a helper in the user's own settings.
    scratch.write(
        "settings.json", {"disableAllHooks": True, "apiKeyHelper": "", "env": dict.fromkeys(_KEYS, "")}
    )
    # Logging in with a Console account stores a key, and no setting turns that one off.
    if state.get("oauthAccount") or state.get("primaryApiKey"):
        login = scratch.report(*_SETTINGS, "auth", "status")
        if login.get("apiKeySource") and not login.get("subscriptionType"):
            raise would_bill("claude")


def _state() -> dict[str, Any]:
    """Reads .claude.json as plain JSON, since with heavy use it outgrows what `Settings` takes."""
    file = state_folder() / ".claude.json"
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (ValueError, TypeError):
        raise refusal(file, "is not valid JSON") from None
