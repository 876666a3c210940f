"""Asks Codex one question. Of the user's config.toml, only what says where and how to log in is used."""

import json
from collections.abc import Iterator
from typing import Any

from gitmem.config import Config
from gitmem.editors.codex.install import user_config
from gitmem.health import log
from gitmem.llm.agents.scratch import Exit, Scratch
from gitmem.llm.failures import would_bill

_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
_ARGUMENTS = (
    "exec",
    "--sandbox",
    "read-only",
    "--skip-git-repo-check",
    "--ephemeral",
    "--ignore-user-config",
)
_FEATURES_OFF = (
    *("apps", "code_mode", "goals", "hooks", "image_generation", "memories", "multi_agent", "plugins"),
    *("shell_tool", "sleep_tool", "tool_suggest", "unified_exec", "view_image"),
)
_OFF = {
    "features": dict.fromkeys(_FEATURES_OFF, False),
    "tools": {"experimental_request_user_input": {"enabled": False}, "update_plan": {"enabled": False}},
    "skills": {"include_instructions": False},
    "analytics": {"enabled": False},
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
}
_LOGIN_SETTINGS = (
    *("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id"),
    *("model_provider", "chatgpt_base_url", "openai_base_url"),
)
# A model's entry in the catalogue brings tools of its own, which no setting turns off.
_NO_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
}


def ask(scratch: Scratch, settings: Config, question: str) -> Exit:
    user = user_config()
    chosen = {name: user.values[name] for name in _LOGIN_SETTINGS if name in user.values}
    name = str(chosen.get("model_provider", "openai"))
    provider = user.get(("model_providers", name)) or {}
    if provider:
        chosen["model_providers"] = {name: _without_secrets(provider, scratch.environment)}
    uses_login = name == "openai" or provider.get("requires_openai_auth")
    if not settings.ai_agent_billing:
        for key in _KEYS:
            if key != provider.get("env_key"):
                scratch.environment.pop(key, None)
        if uses_login and "API key" in scratch.run([*_options(chosen), "login", "status"]).errors:
            raise would_bill("codex")
    if models := scratch.report("debug", "models", "--bundled").get("models"):
        scratch.write("models.json", {"models": [model | _NO_TOOLS for model in models]})
        chosen["model_catalog_json"] = "models.json"
    else:
        log.warning("codex did not list its models, so only its settings and its sandbox keep tools away")
    # Another provider may not have Codex's default model.
    model = settings.ai_model or (name != "openai" and user.get(("model",)))
    named = ["--model", str(model)] if model else []
    return scratch.run([*_ARGUMENTS, *_options(chosen | _OFF), *named, "-"], question)


def _without_secrets(provider: dict[str, Any], environment: dict[str, str]) -> dict[str, Any]:
    """Moves a token and headers into the environment, because other users can read a command line."""
    provider = dict(provider)
    if token := provider.pop("experimental_bearer_token", None):
        environment["GITMEM_CODEX_TOKEN"] = str(token)
        provider.setdefault("env_key", "GITMEM_CODEX_TOKEN")
    for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
        variable = f"GITMEM_CODEX_HEADER_{number}"
        environment[variable] = str(value)
        provider["env_http_headers"] = {header: variable} | provider.get("env_http_headers", {})
    return provider


def _options(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _options(value, f"{prefix}{key}.")
        else:
            yield from ("-c", f"{prefix}{key}={_as_toml(value)}")


def _as_toml(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_as_toml, value))}]"
    return f"'{value}'" if isinstance(value, str) and "'" not in value else json.dumps(value, default=str)
