"""`--ai claude` and `--ai codex` with the real programs: no tool, no hook, no saved chat and no key billed unasked."""

import json
import shlex

import pytest

from tests.checkouts import put
from tests.machines import made_up
from tests.stand_ins import add, answer

RULE, BETTER = "Always use pnpm in this repo, never npm.", "Use pnpm, never npm, in this repo."
LOGIN, KEY = made_up(24), made_up(32)
MINE = "The user's own instructions to the editor."


def distill(editors, machine, agent, **variables):
    """Has the agent read one chat. Returns what the model received."""
    machine.ok("init", "--ai", agent)
    machine.say(RULE)
    editors.model.script(answer(add(BETTER, RULE)))
    machine.environment |= variables
    machine.gitmem("distill")
    return editors.model.requests


def change(file, **settings):
    put(file, json.dumps((json.loads(file.read_bytes()) if file.exists() else {}) | settings))


def subscribe(machine):
    login = {"accessToken": LOGIN, "refreshToken": made_up(24), "expiresAt": 4e12, "subscriptionType": "max"}
    login["scopes"] = ["user:inference", "user:profile"]
    change(machine.folder / ".claude" / ".credentials.json", claudeAiOauth=login)


def tools(request):
    """Codex also offers tools among the input's items."""
    return [
        tool for part in [request.body, *request.body.get("input", [])] for tool in part.get("tools") or []
    ]


def tripwire(machine):
    """A command for the user's own hooks and servers, and the file that shows if it ran."""
    file = machine.folder / "fired"
    return ["touch", str(file)], file


def hooks(command):
    group = [{"hooks": [{"type": "command", "command": shlex.join(command)}]}]
    return dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), group)


def files_with_the_chat(folder):
    return [file for file in folder.rglob("*") if file.is_file() and RULE.encode() in file.read_bytes()]


def test_claude_gets_only_the_question_and_pays_with_the_subscription(editors, machine):
    folder, (command, fired) = machine.folder / ".claude", tripwire(machine)
    subscribe(machine)
    keys = {"env": {"ANTHROPIC_API_KEY": KEY}, "apiKeyHelper": f"echo {KEY}"}
    change(folder / "settings.json", hooks=hooks(command), model="opus", **keys)
    server = {"command": command[0], "args": command[1:]}
    change(machine.folder / ".claude.json", mcpServers={"mine": server}, primaryApiKey=KEY)
    for above_the_scratch_folder in (folder, machine.folder):
        put(above_the_scratch_folder / "CLAUDE.md", MINE)

    (request,) = distill(editors, machine, "claude", ANTHROPIC_API_KEY=KEY, ANTHROPIC_AUTH_TOKEN=KEY)
    assert machine.texts() == [BETTER]
    assert request.headers["authorization"] == f"Bearer {LOGIN}" and KEY not in str(request.headers)
    assert "haiku" in request.body["model"] and MINE not in request.text
    assert (tools(request), fired.exists(), files_with_the_chat(folder)) == ([], False, [])


@pytest.mark.parametrize("source", ["claude's variable", "claude's console", "codex's login"])
def test_an_api_key_is_used_only_once_the_user_says_so(editors, machine, source):
    agent, variables = source.partition("'")[0], {}
    if source == "claude's variable":
        variables = {"ANTHROPIC_API_KEY": KEY}
    elif source == "claude's console":
        change(machine.folder / ".claude.json", primaryApiKey=KEY)
    else:
        change(machine.folder / ".codex" / "auth.json", OPENAI_API_KEY=KEY)
        configure_codex(editors, machine, "requires_openai_auth = true")
    assert distill(editors, machine, agent, **variables) == []
    assert "ai.agent_billing" in machine.gitmem("status").stdout

    machine.ok("config", "set", "ai.agent_billing", "true")
    machine.ok("distill")
    (request,) = editors.model.requests
    assert machine.texts() == [BETTER]
    assert (
        KEY in str(request.headers) or source == "claude's console"
    )  # the harness's own token outranks that


def configure_codex(editors, machine, provider, top=""):
    file = machine.folder / ".codex" / "config.toml"
    table = f'[model_providers.work]\nname = "At work"\nbase_url = "{editors.model.url}/v1"\n{provider}\n'
    put(file, f'model_provider = "work"\n{top}\n{file.read_text()}\n{table}')


@pytest.mark.parametrize("model", ["", 'model = "gpt-5.5"', 'model = "in-house"'])
def test_codex_gets_no_tool_and_keeps_the_users_provider(editors, machine, model):
    folder, (command, fired) = machine.folder / ".codex", tripwire(machine)
    provider = f'experimental_bearer_token = "{LOGIN}"\nhttp_headers = {{ X-Team = "it\'s ours" }}\n'
    server = f'[mcp_servers.mine]\ncommand = "{command[0]}"\nargs = {json.dumps(command[1:])}'
    configure_codex(editors, machine, provider + server, f"{model}\nnotify = {json.dumps(command)}")
    change(folder / "hooks.json", hooks=hooks(command))

    (request,) = distill(editors, machine, "codex", CODEX_API_KEY=KEY, OPENAI_API_KEY=KEY)
    assert machine.texts() == [BETTER]
    assert (request.headers["authorization"], request.headers["x-team"]) == (f"Bearer {LOGIN}", "it's ours")
    assert not model or f'"{request.body["model"]}"' in model
    assert (tools(request), fired.exists(), files_with_the_chat(folder)) == ([], False, [])
