"""What cannot be placed for certain stays on this machine, and privacy outlasts clones and lost files."""

import json
import os
import shutil

import pytest

from gitmem import health
from gitmem.app import projects
from gitmem.app.core import App
from gitmem.capture import spool
from gitmem.errors import GitmemError
from gitmem.project import sighting
from gitmem.store.store import Store
from tests.machines import made_up

TABS, MERGER = "Always use tabs in Makefiles.", "Never mention the merger."
EVERYWHERE = "In all my projects, use uv, never pip."


def set_privacy(rig, wanted, folder=None):
    projects.set_privacy(rig.app, rig.app.projects.at(folder or rig.cwd), wanted)


def privacy(rig, folder=None):
    """As a new process sees it, once the checkout has been used."""
    projects = App(Store(rig.home)).projects
    return projects.privacy(projects.register(projects.at(folder or rig.cwd)))


def problems(rig):
    return " ".join(problem.message for problem in health.problems(rig.home))


def begin(rig, folder, prompt):
    """A prompt that the hook has seen, and no worker."""
    editor = rig.chat(folder)
    editor.prompt(prompt)
    sighting.record(
        str(rig.home.path),
        spool.waiting(rig.home)[-1].path.name,
        json.loads(editor.sent[-1][1])["workspace_roots"],
    )
    return editor


def finish(rig, editor):
    editor.send("stop")
    rig.settle()


@pytest.mark.parametrize("ignored", [True, False])
@pytest.mark.parametrize("fault", ["config", "HEAD", "no git"])
def test_a_turn_is_held_until_git_can_read_its_checkout(rig, monkeypatch, fault, ignored):
    rig.store.configure("ignore", ["example.com/acme/*"] * ignored)
    file = rig.cwd / ".git" / ("HEAD" if fault == "HEAD" else "config")
    sound, heads = file.read_bytes(), rig.store.repo.heads()
    other = rig.folder / "notes"
    other.mkdir()
    with monkeypatch.context() as broken:
        broken.setenv("PATH", "") if fault == "no git" else file.write_text("[broken")
        rig.chat().turn(f"{MERGER} {EVERYWHERE}")
        rig.app.drain()
        assert rig.store.repo.heads() == heads and "held on this machine" in problems(rig)
        with pytest.raises(GitmemError, match="git"):
            rig.project.draft(rig.store)
    rig.say(TABS, cwd=other)
    assert TABS in rig.texts(cwd=other)
    file.write_bytes(sound)
    rig.settle()
    assert problems(rig) == "" and not spool.waiting(rig.home)
    assert b"merger" not in rig.every_byte() if ignored else MERGER in rig.texts()


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give a folder away")
def test_status_says_what_to_do_about_another_users_checkout(machine, shop):
    os.chown(shop, 12345, -1)
    machine.chat(shop).turn(TABS)
    machine.ok("distill")
    assert "safe.directory" in " ".join(machine.json("status")["problems"])
    machine.git(machine.folder, "config", "--global", "safe.directory", shop)
    machine.ok("distill")
    assert machine.texts() == [TABS] and machine.json("status")["problems"] == []


def test_a_stray_git_folder_and_a_bare_layout_are_no_cause_for_doubt(rig):
    (rig.cwd / "api" / ".git").mkdir(parents=True)
    rig.say(TABS, cwd=rig.cwd / "api")
    rig.git(rig.folder, "clone", "--bare", rig.cwd, "trees/.bare")
    (rig.folder / "trees/.git").write_text("gitdir: ./.bare\n")
    rig.say(MERGER, cwd=rig.folder / "trees")
    assert (rig.texts(), rig.texts(cwd=rig.folder / "trees")) == ([TABS], [MERGER])


def test_the_prompt_hook_alone_places_a_turn_whose_worktree_is_removed(machine, shop):
    tree, token = machine.folder / "task", made_up(20)
    machine.git(shop, "remote", "set-url", "origin", f"https://me:{token}@example.com/acme/shop")
    machine.git(shop, "worktree", "add", tree)
    editor = machine.chat(tree)
    with machine.home.lock("store"):
        editor.prompt(TABS)
        (saved,) = (machine.home.state / "sightings").iterdir()
        assert token not in saved.read_text()
        machine.git(shop, "worktree", "remove", "--force", tree)
    editor.workspace, editor.roots = shop, [tree]
    editor.send("stop")
    machine.settle()
    assert machine.texts() == [TABS] and len(machine.json("projects")) == 1


@pytest.mark.parametrize("fate", ["removed", "moved", "replaced", "no remote", "emptied"])
def test_a_turn_obeys_what_its_checkout_was_when_it_began(rig, fate):
    rig.store.configure("ignore", ["example.com/acme/*"])
    editor = begin(rig, rig.cwd, MERGER)
    if fate == "no remote":
        rig.git(rig.cwd, "remote", "remove", "origin")
    else:
        rig.cwd.rename(rig.folder / "moved") if fate == "moved" else shutil.rmtree(rig.cwd)
    if fate == "replaced":
        rig.checkout("code/shop", "git@example.com:fans/shop.git")
    if fate == "emptied":
        rig.cwd.mkdir()
    finish(rig, editor)
    editor.turn(TABS if fate == "replaced" else MERGER)
    rig.settle()
    assert b"merger" not in rig.every_byte() and not spool.waiting(rig.home)
    assert fate != "replaced" or rig.texts() == [TABS]


def test_a_checkout_without_a_remote_that_moves_mid_turn_keeps_the_turn(rig):
    app = rig.checkout("app")
    editor = begin(rig, app, TABS)
    moved = app.rename(rig.folder / "moved")
    finish(rig, editor)
    assert rig.texts(cwd=moved) == [TABS]


def test_a_folder_that_nobody_saw_is_waited_for_and_then_left_unfiled(rig):
    rig.store.configure("ignore", ["example.com/globex"])
    rig.chat(rig.folder / "gone").turn(f"{TABS} {EVERYWHERE}")
    rig.settle()
    assert "gone" in problems(rig) and spool.waiting(rig.home)
    for event in spool.waiting(rig.home):
        event.path.rename(
            event.path.with_name(f"{int(event.path.name[:20]) - 10**14:020d}{event.path.name[20:]}")
        )
    rig.settle()
    assert rig.store.catalog.count_chats("unfiled") == 1 and problems(rig) == ""
    assert rig.app.projects.all() == [] and rig.entries() == []


def test_a_transcript_from_a_private_folder_that_was_replaced_is_not_imported(rig):
    set_privacy(rig, "off")
    rows = [
        {
            "type": "user",
            "sessionId": "a",
            "cwd": str(rig.cwd),
            "message": {"role": "user", "content": MERGER},
        }
    ]
    file = rig.folder / "a.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    shutil.rmtree(rig.cwd)
    assert "kept out" in rig.fails("import", file, cwd=rig.folder)
    rig.checkout("code/shop", "git@example.com:fans/shop.git")
    assert "more private" in rig.fails("import", file)


@pytest.mark.parametrize("wanted", ["local", "off"])
@pytest.mark.parametrize("had_remote", [True, False])
@pytest.mark.parametrize("seen_between", [True, False])
def test_privacy_holds_for_a_clone_of_a_remote_that_came_later(rig, wanted, had_remote, seen_between):
    app = rig.checkout("app", "git@example.com:acme/old.git" * had_remote)
    set_privacy(rig, wanted, app)
    rig.git(app, "config", "remote.origin.url", "git@example.com:acme/new.git")
    if seen_between:
        assert privacy(rig, app) == wanted
    assert privacy(rig, rig.checkout("second", "https://example.com/Acme/new")) == wanted
    assert not had_remote or privacy(rig, rig.checkout("stale", "https://example.com/acme/old")) == wanted
    assert privacy(rig) == "synced"


def test_privacy_holds_for_local_clones_forks_and_nested_repositories(rig):
    set_privacy(rig, "off")
    rig.git(rig.folder, "clone", rig.cwd, "copy")
    fork = rig.checkout("fork", "git@example.com:me/shop.git")
    rig.git(fork, "remote", "add", "upstream", "https://example.com/acme/shop")
    nested = rig.checkout("code/shop/vendor/lib", "git@example.com:acme/lib.git")
    assert [privacy(rig, folder) for folder in (rig.folder / "copy", fork, nested)] == ["off"] * 3
    set_privacy(rig, "synced", fork)
    assert (privacy(rig, fork), privacy(rig)) == ("synced", "off")


def test_a_clone_stays_local_when_only_its_first_commit_links_it_to_a_private_project(rig):
    app = rig.checkout("app")
    set_privacy(rig, "off", app)
    rig.git(rig.folder, "clone", app, "second")
    rig.git(rig.folder / "second", "remote", "set-url", "origin", "git@example.com:acme/app.git")
    shutil.rmtree(app)
    assert privacy(rig, rig.folder / "second") == "local"


def test_a_plain_folder_stays_private(rig):
    notes = rig.folder / "notes"
    (notes / "drafts").mkdir(parents=True)
    set_privacy(rig, "off", notes)
    rig.say(MERGER, steps=[{"edit": notes / "plan.md", "new": "x"}])
    assert b"merger" not in rig.every_byte() and privacy(rig, notes / "drafts") == "off"
    rig.git(notes, "init")
    assert privacy(rig, notes) == "off"
    ideas = rig.folder / "ideas"
    ideas.mkdir()
    set_privacy(rig, "off", ideas)
    assert privacy(rig, ideas.rename(rig.folder / "moved")) == "local"


@pytest.mark.parametrize("left", [None, "", 'remote = ""\n'])
def test_privacy_outlasts_config_and_state(rig, left):
    rig.home.config.write_text('remote = ""\nlocal_only = ["~/code"]\n')
    assert privacy(rig) == "local"
    moved = rig.cwd.rename(rig.folder / "moved")
    shutil.rmtree(rig.home.state)
    rig.home.make_folders()
    rig.home.config.unlink() if left is None else rig.home.config.write_text(left)
    assert privacy(rig, moved) == "local" and "has lost local_only" in problems(rig)
    rig.ok("config", "set", "context_budget", "900", cwd=moved)
    assert "~/code" in rig.home.config.read_text() and problems(rig) == ""
    rig.home.config.write_text("local_only = []\n")
    assert privacy(rig, moved) == "synced"


def test_new_patterns_do_not_undo_a_projects_privacy(rig):
    set_privacy(rig, "local")
    rig.ok("config", "set", "local_only", "~/work")
    assert privacy(rig) == "local"
    rig.ok("config", "unset", "local_only")
    assert privacy(rig) == "synced"
