"""Whose memory a prompt gets, when the rules come with it, and what happens when things are broken."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from gitmem.editors.rules_file import RULES_PATH

PHONES = "SMS reminders bounce in Italy: normalize_phone mangles landlines."
RULE = "Always indent Makefile recipes with tabs."
NO_MEMORY = "`memory_remember`.\n</gitmem-rules>"  # the rules end with the instruction, and nothing follows


@pytest.fixture
def phones(agent, machine, invented):
    agent.had(*invented["phone"]["chats"])
    machine.remember(RULE)


def index_of(machine):
    (file,) = machine.home.cache.glob("index/project.shop*.db")
    return file


def test_rules_come_with_a_first_prompt_when_the_file_is_new_or_missing(agent, machine, shop, phones):
    assert agent.ask("hello") == ""
    editor = machine.chat(shop)
    (shop / RULES_PATH).touch()
    context = agent.ask("hello", editor, fresh_rules=True)
    assert RULE in context and "alwaysApply" not in context
    (shop / RULES_PATH).unlink()
    assert agent.ask("hello again", editor) == ""
    assert RULE in agent.ask("hello")


def test_large_rules_stay_within_the_editors_limit(agent, machine, shop, phones):
    machine.ok("config", "set", "context_budget", "9000")
    agent.had(
        [text for n in range(70) for text in (f"Always keep report{n} " + f"on shelf{n} " * 16 + ".", "OK.")]
    )
    assert len(machine.rules(shop)) > 10_000
    (shop / RULES_PATH).unlink()
    context = agent.ask(PHONES)
    assert 6000 < len(context) < 10_000 and "</gitmem-rules>" in context and "Italian" in context


@pytest.mark.slow_variants
@pytest.mark.parametrize("kind", ["clone", "worktree", "subfolder"])
def test_a_workspace_never_seen_gets_rules_and_recall_under_a_held_lock(agent, machine, shop, phones, kind):
    folder = shop / "api" if kind == "subfolder" else machine.folder / "second"
    if kind == "clone":
        machine.checkout("second", "https://example.com/acme/shop")
    elif kind == "worktree":
        machine.git(shop, "worktree", "add", folder)
    else:
        folder.mkdir()
    with machine.home.lock("store"), closing(sqlite3.connect(machine.home.cache / "catalog.db")) as catalog:
        catalog.execute("BEGIN IMMEDIATE")
        context = agent.ask(PHONES, machine.chat(folder))
    assert RULE in context and "Italian landlines" in context


def test_a_symlink_leads_to_the_same_workspace(agent, machine, shop, phones):
    (machine.folder / "link").symlink_to(shop)
    assert agent.ask(PHONES, machine.chat(machine.folder / "link")) == agent.ask(PHONES) != ""


def test_another_repository_in_the_same_folder_gets_nothing(agent, machine, shop, phones):
    shop.rename(machine.folder / "aside")
    machine.checkout("code/shop", "git@example.com:globex/shop.git")
    assert agent.ask(PHONES).endswith(NO_MEMORY)


def test_a_repository_inside_a_workspace_gets_nothing(agent, machine, phones):
    inner = machine.checkout("code/shop/vendor", "git@example.com:globex/vendor.git")
    assert agent.ask(PHONES, machine.chat(inner)).endswith(NO_MEMORY)


def test_each_root_brings_its_project_unless_it_is_off(agent, machine, shop, phones, invented):
    billing = machine.checkout("code/billing", "git@example.com:acme/billing.git")
    agent.had(*invented["webhook"]["chats"], project=billing)

    def ask(prompt):
        editor = machine.chat(shop)
        editor.roots.append(billing)
        return agent.ask(prompt, editor)

    assert "In shop:" in ask(PHONES) and "In billing:" in ask(invented["webhook"]["prompt"])
    assert agent.ask(invented["webhook"]["prompt"]) == ""
    machine.ok("privacy", "off", cwd=billing)
    assert ask(PHONES) and ask(invented["webhook"]["prompt"]) == ""


def test_settings_edited_by_hand_count_at_once(agent, machine, phones):
    machine.home.config.write_text('ignore = ["example.com/acme/*"]\n')
    assert agent.ask(PHONES) == ""
    assert not (machine.home.state / "given").exists()


def test_nothing_after_uninstall(agent, machine, shop, phones):
    hooks = machine.folder / ".cursor" / "hooks.json"
    still_loaded = hooks.read_bytes()
    machine.ok("uninstall")
    hooks.parent.mkdir(exist_ok=True)
    hooks.write_bytes(still_loaded)
    assert agent.ask(PHONES) == ""


def test_a_deleted_cache_loses_nothing(agent, machine, phones):
    before = agent.ask(PHONES)
    shutil.rmtree(machine.home.cache)
    assert agent.ask(PHONES) == before != ""


def test_a_locked_index_is_passed_over_quietly(agent, machine, phones):
    with closing(sqlite3.connect(index_of(machine))) as db:
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; DELETE FROM marks;")
        assert agent.ask(PHONES) == ""
    assert machine.json("status")["problems"] == []


def test_a_damaged_index_shows_in_status_and_spares_the_rules(agent, machine, shop, phones):
    for file in index_of(machine).parent.iterdir():
        if file.is_file():
            file.write_bytes(b"damaged" * 1000)
    (shop / RULES_PATH).unlink()
    context = agent.ask(PHONES)
    assert RULE in context and "<gitmem-recall>" not in context
    assert "beforeSubmitPrompt hook failed" in machine.ok("status")
