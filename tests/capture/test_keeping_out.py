"""Pausing, privacy patterns and workspaces with several roots."""

import pytest

from tests.machines import made_up, objects, write_transcript

TABS, PNPM, MERGER = "Always use tabs in Makefiles.", "Use pnpm here, never npm.", "Never mention the merger."


@pytest.mark.parametrize("prompt_hook_fires", [True, False])
def test_turns_made_while_paused_stay_out_for_good(machine, shop, prompt_hook_fires):
    editor = machine.say(TABS)
    machine.ok("pause")
    turns = [[TABS, "Done."], [MERGER, "The merger is safe."], [PNPM, "Done."]]
    editor.transcript = write_transcript(machine.folder / f"{editor.chat}.jsonl", *turns[:2])
    editor.turn(*turns[1]) if prompt_hook_fires else editor.send("sessionEnd")
    assert machine.json("status")["paused"]
    machine.ok("resume")
    write_transcript(editor.transcript, *turns)
    editor.turn(PNPM)
    machine.settle()
    machine.ok("import", editor.transcript)
    assert machine.texts() == [TABS, PNPM]
    assert b"merger" not in machine.every_byte()


def test_the_rest_of_a_turn_that_straddles_a_pause_stays_out(machine, shop):
    editor = machine.chat(shop)
    machine.ok("pause")
    editor.prompt(MERGER)
    machine.ok("resume")
    editor.send("afterAgentResponse", text="The merger is safe.")
    machine.ok("distill")
    assert b"merger" not in machine.every_byte()


@pytest.mark.parametrize(
    "pattern", ["~/code", "~/Code/*", "example.com/acme/*", "git@example.com:acme/shop.git", "shop"]
)
def test_an_ignored_project_is_not_captured(rig, pattern):
    rig.store.configure("ignore", [pattern])
    other = rig.checkout("play/shopping", "git@example.com:acme-fans/shopping.git")
    rig.say(MERGER)
    rig.say(TABS, cwd=other)
    assert b"merger" not in rig.every_byte() and not (rig.cwd / ".cursor").exists()
    assert rig.texts(cwd=other) == [TABS]


def test_a_local_project_is_never_pushed_even_after_it_moves(pair, remote):
    laptop, _ = pair
    laptop.ok("config", "set", "local_only", "~/code")
    laptop.say(f"{MERGER} In all my projects, use uv, never pip.")
    laptop.cwd = laptop.cwd.rename(laptop.folder / "moved")
    laptop.ok("sync")
    assert len(laptop.texts()) == 2 and "merger" in laptop.rules(laptop.cwd)
    assert b"merger" not in objects(remote) and b"never pip" not in objects(remote)


def test_one_command_sets_a_projects_privacy(pair, remote):
    laptop, _ = pair
    laptop.ok("privacy", "off")
    laptop.say(MERGER)
    assert "kept out" in laptop.fails("remember", TABS)
    laptop.ok("privacy", "local")
    laptop.say(TABS)
    assert laptop.texts() == [TABS] and b"tabs" not in objects(remote)
    laptop.ok("privacy", "synced")
    laptop.ok("sync")
    assert b"tabs" in objects(remote) and b"merger" not in laptop.every_byte()


def test_a_broken_config_holds_events_back_and_says_so(machine, shop):
    machine.home.config.write_text('ignroe = ["~/code"]\n')
    machine.say(TABS)
    status = machine.json("status")
    assert status["pending"] == 3 and "Did you mean ignore?" in status["problems"][0]
    machine.home.config.write_text("")
    machine.ok("distill")
    assert machine.texts() == [TABS] and machine.json("status")["problems"] == []


@pytest.fixture
def web(rig):
    return rig.checkout("code/web", "git@example.com:acme/web.git")


def test_work_goes_to_the_root_that_it_touched(rig, web):
    editor = rig.chat()
    editor.roots = [rig.cwd, web]
    editor.turn(PNPM, steps=[{"edit": web / "app.ts", "new": "x"}])
    editor.turn("Never commit to main.")
    rig.settle()
    editor.turn(TABS, steps=[{"edit": "Makefile", "new": "x"}])
    rig.settle()
    assert (rig.texts(), rig.texts(cwd=web)) == ([TABS], ["Never commit to main.", PNPM])


def test_a_turn_that_touches_an_ignored_root_stays_out(rig, web):
    rig.store.configure("ignore", [str(web)])
    editor = rig.chat()
    editor.roots = [rig.cwd, web]
    editor.turn(MERGER, steps=[{"edit": "a.py", "new": "x"}, {"edit": web / "app.ts", "new": "x"}])
    editor.turn(TABS, steps=[{"edit": "Makefile", "new": "x"}])
    rig.settle()
    assert rig.texts() == [TABS] and b"merger" not in rig.every_byte()


def test_a_chat_in_the_home_folder_is_no_project(rig):
    rig.say(f"{TABS} In all my projects, use uv, never pip.", cwd=rig.folder)
    assert rig.app.projects.all() == [] and not (rig.folder / ".cursor").exists()
    assert [entry.scope for entry in rig.entries()] == ["global"]


@pytest.mark.parametrize("command", ["cat ../web/plan.txt", "cd ../web && make", "cat ~/code/web/plan.txt"])
@pytest.mark.parametrize("both_open", [True, False])
def test_a_command_that_reaches_into_an_ignored_project_keeps_its_turn_out(rig, web, command, both_open):
    rig.store.configure("ignore", ["example.com/acme/web"])
    editor = rig.chat()
    editor.roots += [web] * both_open
    editor.turn(TABS, steps=[{"edit": "Makefile", "new": "x"}])
    editor.turn("Look there.", "It is about the merger.", [{"shell": command, "output": "ok", "exit": 0}])
    rig.settle()
    assert rig.texts() == [TABS] and b"merger" not in rig.every_byte()


def test_a_turn_that_names_no_file_is_as_private_as_the_strictest_root(rig, web):
    rig.store.configure("local_only", [str(web)])
    editor = rig.chat()
    editor.roots.append(web)
    editor.turn(TABS, steps=[{"edit": "Makefile", "new": "x"}])
    editor.turn(MERGER)
    rig.settle()
    assert (rig.texts(), rig.texts(cwd=web)) == ([TABS], [MERGER])


def test_an_ignored_repository_inside_the_workspace_stays_out(rig):
    inner = rig.checkout("code/shop/vendor/client", "git@example.com:globex/client.git")
    rig.store.configure("ignore", ["example.com/globex"])
    rig.say(MERGER, steps=[{"edit": inner / "a.py", "new": "x"}])
    rig.say(TABS, steps=[{"edit": "vendor/Makefile", "new": "x"}])
    assert rig.texts() == [TABS] and b"merger" not in rig.every_byte()


def test_a_chat_that_moves_leaves_its_earlier_turns_behind(rig, web):
    editor = rig.say(MERGER)
    editor.roots = [web]
    editor.transcript = write_transcript(rig.folder / "moved.jsonl", [MERGER, "Done."], [PNPM, "Done."])
    editor.turn(PNPM)
    rig.settle()
    assert (rig.texts(), rig.texts(cwd=web)) == ([MERGER], [PNPM])


def test_a_paused_turn_stays_out_when_another_machine_imports_the_chat(pair):
    laptop, desktop = pair
    editor = laptop.say(TABS)
    laptop.ok("pause")
    editor.turn(MERGER)
    laptop.ok("resume")
    editor.turn(PNPM)
    laptop.ok("sync")
    desktop.ok("sync")
    desktop.ok("import", write_transcript(desktop.folder / f"{editor.chat}.jsonl", [TABS], [MERGER], [PNPM]))
    assert desktop.texts() == [TABS, PNPM]


def test_what_cannot_be_parsed_keeps_no_words_where_a_project_is_ignored(rig):
    rig.store.configure("ignore", ["~/code"])
    rig.chat().run("beforeSubmitPrompt", b'{"prompt": "Never mention the merger')
    rig.chat().send("stop")
    rig.settle()
    assert len(list((rig.home.state / "set-aside").iterdir())) == 1 and b"merger" not in rig.every_byte()


def test_private_files_stay_out_by_whatever_way_they_are_reached(rig):
    value = made_up(14)
    (rig.cwd / ".gitmemignore").write_text("deals/\n")
    (rig.cwd / "deals").mkdir()
    (rig.cwd / ".env").write_text(f"TENANT={value}\n")
    editor = rig.chat()
    editor.prompt("Look around.")
    editor.send("afterShellExecution", command="./report", output="the merger closes in May")
    call = {"command": "./report", "cwd": str(rig.cwd / "deals")}
    editor.send("postToolUse", tool_name="Shell", tool_input=call, tool_output='{"exitCode": 0}')
    editor.step({"mcp": "read_many", "input": {"files": [{"path": "deals/a.md"}]}, "result": "merger terms"})
    editor.send("postToolUse", tool_name="Read", tool_input={"file_path": str(rig.cwd / ".env")})
    editor.send("afterAgentResponse", text=f"You are on {value}, it seems.")
    rig.settle()
    assert b"it seems" in rig.every_byte()
    assert b"merger" not in rig.every_byte() and value.encode() not in rig.every_byte()
