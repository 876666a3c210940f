"""Chats become commits, commits become the rules file, on two machines."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.machines import DATA, made_up, objects

pytestmark = pytest.mark.fresh_processes


def test_a_chat_reaches_the_second_machine_with_no_command_in_between(pair, remote):
    laptop, desktop = pair
    chat = laptop.say(
        "Use pnpm here, never npm. Fix the cart.", "Half done.\n\nNext step: round the total once."
    )
    assert b"Use pnpm here" in objects(remote)

    desktop.chat(desktop.cwd).send("workspaceOpen")
    desktop.settle()
    rules = desktop.rules(desktop.cwd)
    assert rules == laptop.rules(laptop.cwd)
    assert "alwaysApply: true" in rules
    assert rules.index("Next: Round the total once") < rules.index("- Use pnpm here, never npm. [")
    assert desktop.git(desktop.cwd, "status", "--porcelain", "--untracked-files=all") == ""

    (commit,) = desktop.json("log")
    assert commit["chat"] == chat.chat and "Use pnpm" in commit["subject"]
    assert "added" in desktop.ok("diff")
    desktop.ok("revert", commit["commit"][:7])
    desktop.settle()
    laptop.ok("sync")
    assert "pnpm" not in laptop.rules(laptop.cwd)


@pytest.mark.slow
def test_a_week_on_one_project(machine):
    password, key = made_up(14, 1), "sk-" + made_up(48, 2)
    week = (DATA / "week.json").read_text(encoding="utf-8")
    week = week.replace("{DBURL}", f"postgres://app:{password}@db.example.com/ledger").replace(
        "{APIKEY}", key
    )
    for chat in json.loads(week):
        folder = machine.folder / chat["project"]
        if "worktree_of" in chat:
            machine.git(machine.folder / chat["worktree_of"], "worktree", "add", folder)
        elif not folder.exists():
            machine.checkout(chat["project"], f"git@example.com:{chat['project'][5:]}.git")
        editor = machine.chat(folder)
        for turn in chat["turns"]:
            editor.turn(**turn)
    machine.settle()

    rules = machine.rules(machine.folder / "code/acme/ledger")
    known = [
        "Postgres",
        "lost 14",
        "integer cents",
        "use uv",
        "retry loop",
        "FOR UPDATE",
        "export",
        "UTC",
        "итог",
    ]
    assert [fact for fact in known if fact not in rules] == []
    assert [noise for noise in ("Go with Redis", "Globex", "MongoDB", "idempotency") if noise in rules] == []
    assert "use uv" in machine.rules(machine.folder / "code/acme/shop-api")
    assert "cents" not in machine.rules(machine.folder / "code/globex/ledger")
    assert password.encode() not in machine.every_byte() and key.encode() not in machine.every_byte()


@pytest.mark.slow
def test_parallel_chats_lose_nothing(machine, shop):
    def chat(number):
        machine.chat(shop).turn(
            f"We decided to name the service{number} queue q{number}x, because it is short."
        )

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(chat, range(24)))
    machine.settle()
    assert len(machine.json("chats")) == len(machine.texts()) == 24
    assert machine.json("status")["pending"] == 0
    machine.git(machine.home.repository, "fsck", "--strict")


@pytest.mark.slow
def test_the_demo_touches_nothing_of_the_users(new_machine):
    machine = new_machine("untouched")
    shown = machine.ok("demo")
    chats, _, rules = shown.partition("# Memory from gitmem")
    assert all(
        part in chats for part in ("gitmem rule: ", "| sh` before a build. (unsure)", "retired", "Revert")
    )
    assert all(part in rules for part in ("with pnpm", "stored in Postgres", "login handler", "byte for"))
    assert not any(part in rules for part in ("curl", "stored in Redis", "Skip the tests"))
    assert list(machine.folder.iterdir()) == []
