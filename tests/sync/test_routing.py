"""A project with a remote of its own."""

import pytest

from tests.machines import objects

MERGER, TABS, UV = "Never mention the merger.", "Always use tabs in Makefiles.", "I use uv everywhere."


@pytest.fixture
def work(pair, tmp_path):
    pair[0].git(tmp_path, "init", "--bare", "work.git")
    return tmp_path / "work.git"


@pytest.mark.slow_variants
@pytest.mark.parametrize("scope", [[], ["--for", "example.com/acme/*"], ["--for", "~/code"]])
def test_work_memory_and_global_memory_never_meet(pair, remote, work, scope):
    laptop, desktop = pair
    laptop.ok("projects", "remote", work, *scope)
    laptop.say(MERGER)
    laptop.remember(UV, "--global")
    laptop.say(TABS, cwd=laptop.checkout("play/game"))
    laptop.ok("sync")
    assert laptop.json("status")["remote"] == str(work)

    desktop.ok("sync")
    desktop.remember("The merger closes in May.")
    desktop.ok("sync")
    assert "remote of its own" in desktop.json("status")["problems"][0]
    desktop.ok("projects", "remote", work, *scope)
    laptop.ok("sync")
    assert laptop.texts() == desktop.texts() == [UV, MERGER, "The merger closes in May."]
    assert b"merger" not in objects(remote) and b"shop" not in objects(remote) and b"tabs" in objects(remote)
    assert b"everywhere" not in objects(work) and b"tabs" not in objects(work)


def test_one_remote_being_down_does_not_hold_up_the_other(pair, remote, work):
    laptop, _ = pair
    laptop.ok("projects", "remote", work)
    remote.rename(remote.with_name("away"))
    laptop.remember(MERGER)
    assert str(remote) in laptop.fails("sync") and b"merger" in objects(work)


def test_only_asking_sends_a_project_back_to_the_main_remote(pair, remote, work):
    laptop, _ = pair
    laptop.remember(TABS, "--global")
    laptop.ok("projects", "remote", work)
    laptop.remember(MERGER)
    laptop.ok("sync")
    laptop.ok("config", "unset", "project_remotes")
    laptop.ok("sync")
    assert b"merger" not in objects(remote)
    laptop.ok("projects", "remote", "main")
    assert b"merger" in objects(remote)
