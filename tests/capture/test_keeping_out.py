"""Pausing, privacy patterns and workspaces with several roots."""

import pytest

from tests.machines import objects, write_transcript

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
    assert rig.core.projects.all() == [] and not (rig.folder / ".cursor").exists()
    assert [entry.scope for entry in rig.entries()] == ["global"]
