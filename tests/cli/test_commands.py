import json
import tomllib

import pytest

from tests.machines import made_up

PORT = "Staging runs on port 8443."


def test_a_memory_from_remember_to_forget(machine, shop):
    memory = machine.json("remember", PORT, "--kind", "Decision", "--file", "deploy.yml")
    assert memory | {"kind": "decision", "status": "active", "scope": "project", "chat": None} == memory
    assert PORT in machine.git(machine.home.repository, "show", f"{memory['branch']}:{memory['path']}")
    short = memory["id"][:5]
    assert machine.json("edit", short, "--text", "Staging runs on port 9443.")["path"] == memory["path"]
    assert f"was: {PORT}" in machine.ok("diff") and f"-{PORT}" in machine.ok("diff", "--patch")
    assert machine.json("pin", short)["pinned"]
    assert "deploy.yml" in machine.ok("show", short)
    assert [change["change"] for change in machine.json("diff", "yesterday")] == ["added"]
    assert [change["before"] for change in machine.json("diff", "HEAD~2", "HEAD~1")] == [PORT]
    machine.ok("forget", short)
    assert machine.json("list") == [] and machine.json("list", "--all")[0]["status"] == "forgotten"
    assert "9443" not in machine.rules(shop)
    assert [commit["subject"].split()[0] for commit in machine.json("log")] == [
        "Forget",
        "Pin:",
        "Edit",
        "Remember",
    ]


def test_edit_moves_a_memory_between_scopes(machine, shop):
    other = machine.checkout("code/other")
    memory = machine.remember(PORT)
    assert machine.json("edit", memory, "--global")["scope"] == "global"
    assert machine.texts() == machine.texts(cwd=other) == [PORT]
    machine.ok("edit", memory, "--scope", "project")
    assert (machine.texts(), machine.texts(cwd=other)) == ([PORT], [])


def test_log_skips_commits_that_only_extend_a_note(machine, shop):
    machine.say("Always use tabs in Makefiles.")
    machine.say("What does this function do?")
    assert len(machine.json("log")) == 1 and len(machine.json("log", "--all")) == 3
    assert "tabs" in machine.ok("diff")
    assert machine.json("log", "--until", "yesterday") == []


def test_a_pinned_next_step_leads_until_it_is_done(machine, shop):
    machine.ok("next", "Write the refund tests")
    machine.ok("next", "Ship the refund flow")
    machine.say("What does this function do?")
    assert "stopped\n\n- Next (pinned): Ship the refund flow" in machine.rules(shop)
    assert "refund tests" not in machine.rules(shop) and machine.json("list") == []
    machine.ok("next", "--done")
    assert "refund" not in machine.rules(shop)


def test_a_project_can_be_named_from_anywhere(machine, shop):
    machine.remember(PORT)
    for name in ("shop", "acme/shop", shop):
        assert machine.texts("--project", name, cwd=machine.folder) == [PORT]


def test_remember_redacts(machine, shop):
    token = "ghp_" + made_up(36)
    machine.remember(f"CI pushes with {token} from the vault.")
    assert token.encode() not in machine.every_byte()


def test_mistakes_name_the_cause_and_the_next_step(machine, shop):
    heads = machine.heads()
    for command, expected in {
        ("show", "zzz"): "gitmem list",
        ("revert", "abcdef1"): "gitmem log",
        ("revert",): "--chat",
        ("revert", "--chat", "nope"): "gitmem chats",
        ("remember", " "): "empty",
        ("remember", "x" * 3000): "Split",
        ("remember", "x", "--kind", "whim"): "preference",
        ("list", "--project", "nope"): "gitmem projects",
        ("diff", "01/02/2026"): "day first",
        ("config", "set", "context_budget", "-5"): "whole number",
        ("config", "set", "log_level", "loud"): "debug",
        ("config", "get", "contxt_budget"): "Did you mean context_budget",
        ("config", "set", "remote", "elsewhere"): "gitmem init --remote",
    }.items():
        assert expected in machine.fails(*command)
    assert "--project" in machine.fails("remember", "x", cwd=machine.folder)
    assert machine.heads() == heads


def test_commands_before_init_say_to_run_it(new_machine):
    machine = new_machine("new")
    assert "gitmem init" in machine.fails("list") and not machine.home.path.exists()


def test_config_keeps_a_file_as_people_save_it(machine, shop):
    machine.home.config.write_bytes(
        b'\xef\xbb\xbf# mine\r\n\r\nContext_Budget = 900\r\nlog_level = "DEBUG"\r\n'
    )
    assert machine.ok("config", "get", "log_level") == "debug\n"
    machine.ok("config", "set", "context_budget", "700")
    saved = machine.home.config.read_text()
    assert "# mine" in saved and tomllib.loads(saved)["Context_Budget"] == 700


@pytest.mark.parametrize("here", [False, True])
def test_installs_capture_once_and_uninstall_leaves_only_the_memory(new_machine, here):
    machine = new_machine("home")
    hooks = machine.folder / ".cursor" / "hooks.json"
    hooks.parent.mkdir()
    hooks.write_text(
        theirs := json.dumps({"version": 1, "hooks": {"afterTabFileEdit": [{"command": "mine"}]}})
    )
    machine.cwd = machine.checkout("shop")
    machine.ok("init")
    state = (hooks.read_text(), machine.heads())
    machine.ok("init")
    assert (hooks.read_text(), machine.heads()) == state
    if here:
        machine.ok("install", "--here")
    editor = machine.say("Always use tabs.", steps=[{"shell": "make", "output": "ok", "exit": 0}])
    assert [len(turn["steps"]) for turn in machine.turns(editor.chat)] == [2]
    machine.ok("uninstall")
    machine.remember(PORT)
    assert hooks.read_text() == theirs and not (machine.cwd / ".cursor").exists()
    assert len(machine.texts()) == 2


def test_init_again_does_not_widen_an_install_for_one_project(new_machine):
    machine = new_machine("home")
    shop, other = machine.checkout("shop"), machine.checkout("other")
    machine.cwd = shop
    machine.ok("init", "--here")
    machine.cwd = other
    assert "install --global" in machine.ok("init")
    assert machine.chat(shop).commands("stop") and not machine.chat(other).commands("stop")
    machine.ok("install", "--global")
    assert machine.chat(other).commands("stop")


def test_init_names_a_hooks_file_that_it_cannot_parse(new_machine):
    machine = new_machine("home")
    hooks = machine.folder / ".cursor" / "hooks.json"
    hooks.parent.mkdir()
    hooks.write_text("{ broken")
    assert str(hooks) in machine.fails("init") and hooks.read_text() == "{ broken"


def test_hooks_carry_the_stores_path(new_machine):
    machine = new_machine("home")
    machine.cwd = machine.checkout("shop")
    machine.home = type(machine.home)(machine.folder / "other store")
    machine.environment["GITMEM_HOME"] = str(machine.home.path)
    machine.ok("init")
    del machine.environment["GITMEM_HOME"]
    machine.say("Always use tabs.")
    assert "tabs" in machine.rules(machine.cwd) and not (machine.folder / ".gitmem").exists()


def test_one_damaged_workspace_does_not_stop_an_uninstall(machine, shop):
    other = machine.checkout("code/web")
    for folder in (shop, other):
        machine.remember("Deploys go through the release job.", cwd=folder)
    (shop / ".git" / "index").write_text("damaged")
    assert str(shop) in machine.ok("uninstall", cwd=machine.folder)
    assert not (machine.folder / ".cursor" / "hooks.json").exists() and not (other / ".cursor").exists()


def test_uninstall_removes_a_server_whose_hooks_were_refused(machine, shop):
    (shop / ".cursor").mkdir()
    (shop / ".cursor" / "hooks.json").write_text("{}")
    machine.git(shop, "add", ".cursor")
    assert "tracked" in machine.fails("install", "--here") and (shop / ".cursor" / "mcp.json").exists()
    machine.ok("uninstall", cwd=machine.folder)
    assert [file.name for file in (shop / ".cursor").iterdir()] == ["hooks.json"]
