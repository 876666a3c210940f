"""Clones of one template become two projects; a repository that is renamed stays one."""

from itertools import permutations

import pytest

from gitmem.app import projects
from gitmem.repair import recover
from gitmem.store.store import Store

STARTER = "git@example.com:kits/starter.git"
TABS = "Always use tabs in Makefiles."


def rule(name):
    return f"Never deploy the {name} on Fridays."


def own_remote(machine, folder, owner="acme"):
    machine.git(folder, "remote", "set-url", "origin", f"git@example.com:{owner}/{folder.name}.git")


ORDERS = [order for order in permutations(["blog", "blog", "game", "game"]) if order[0] == "blog"]


@pytest.mark.slow_variants
@pytest.mark.parametrize("owner", ["kits", "acme"])
@pytest.mark.parametrize("order", sorted(set(ORDERS)))
def test_each_clone_ends_with_its_own_memory(rig, order, owner):
    clones = {}
    for name in order:
        if name in clones:
            own_remote(rig, clones[name], owner)
            rig.say("Hello there.", cwd=clones[name])
        else:
            clones[name] = rig.checkout(f"code/{name}", STARTER)
            rig.say(rule(name), cwd=clones[name])
    for name, clone in clones.items():
        assert rig.texts(cwd=clone) == [rule(name)]
        assert rig.store.catalog.count_chats(rig.app.projects.at(clone).branch) == 2
    assert rig.texts(cwd=rig.checkout("code/third", STARTER)) == []


@pytest.mark.parametrize("damaged", ["blog", "game"])
def test_a_damaged_branch_is_rebuilt_from_its_own_clone_alone(rig, damaged):
    blog, game = rig.checkout("code/blog", STARTER), rig.checkout("code/game", STARTER)
    rig.say(rule("blog"), cwd=blog)
    own_remote(rig, blog)
    rig.say("Hello there.", cwd=blog)
    rig.say(rule("game"), cwd=game)
    before = rig.store.repo.heads()
    branch = rig.app.projects.at(blog if damaged == "blog" else game).branch
    (rig.home.repository / "refs/heads" / branch).write_bytes(b"")
    recover.recover(rig.home)
    assert Store(rig.home).repo.heads() == before


def test_a_template_keeps_its_memory_when_a_clone_of_it_moves_on(rig):
    template, blog = rig.checkout("code/starter", STARTER), rig.checkout("code/blog", STARTER)
    rig.say(TABS, cwd=template)
    rig.say("Hello there.", cwd=blog)
    own_remote(rig, blog)
    rig.say(rule("blog"), cwd=blog)
    assert (rig.texts(cwd=template), rig.texts(cwd=blog)) == ([TABS], [rule("blog")])


@pytest.mark.slow_variants
@pytest.mark.parametrize("in_step", [True, False])
def test_clones_on_two_machines_part(pair, in_step):
    for machine, name in zip(pair, ("blog", "game"), strict=True):
        machine.cwd = machine.checkout(name, STARTER)
        machine.remember(rule(name))
        machine.ok("sync")
    for machine in pair:
        own_remote(machine, machine.cwd)
        if in_step:
            machine.ok("sync")
        machine.say("Hello there.")
    for machine in [*pair, *pair]:
        machine.ok("sync")
    assert [machine.texts() for machine in pair] == [[rule("blog")], [rule("game")]]


def test_a_renamed_repository_keeps_its_memory_in_every_clone(rig):
    second = rig.checkout("code/second", "https://example.com/acme/shop")
    rig.say(TABS, cwd=second)
    both = [TABS, rule("shop")]
    for url in (
        "git@example.com:acme/store.git",
        "git@example.com:acme/shop.git",
        "git@example.com:new/shop",
    ):
        rig.git(rig.cwd, "remote", "set-url", "origin", "git@example.com:acme/shop.git")
        rig.say("Hello there.")
        rig.git(rig.cwd, "remote", "set-url", "origin", url)
        rig.say(rule("shop"))
        assert rig.texts() == rig.texts(cwd=second) == both
    rig.git(second, "remote", "set-url", "origin", url)
    rig.say("Hello there.", cwd=second)
    assert rig.texts(cwd=second) == rig.texts(cwd=rig.checkout("code/third", url)) == both
    assert len(rig.app.projects.all()) == 1


def test_a_clone_that_leaves_takes_its_privacy_along(rig):
    blog, game = (rig.checkout(f"code/{name}", STARTER) for name in ("blog", "game"))
    rig.ok("privacy", "local", cwd=game)
    rig.store.reread_config()
    for clone in (blog, game):
        rig.say(rule(clone.name), cwd=clone)
    for clone in (blog, game):
        own_remote(rig, clone, "kits")
        rig.say("Hello there.", cwd=clone)
    rig.ok("privacy", "synced", cwd=blog)
    assert {each["name"]: each["privacy"] for each in rig.json("projects")}["game"] == "local"


@pytest.mark.parametrize("has_memory", [True, False])
def test_a_later_clone_is_not_kept_out_with_an_earlier_one(rig, has_memory):
    blog = rig.checkout("code/blog", STARTER)
    if has_memory:
        rig.say(rule("blog"), cwd=blog)
    projects.set_privacy(rig.app, rig.app.projects.at(blog), "off")
    rig.settle()
    own_remote(rig, blog)
    game = rig.checkout("code/game", STARTER)
    rig.say(TABS, cwd=game)  # for now it may be a clone of the blog, under an old name
    own_remote(rig, game)
    rig.say(rule("game"), cwd=game)
    assert rig.texts(cwd=game) == [rule("game")]
    assert rig.app.projects.privacy(rig.app.projects.at(blog)) == "off"


def test_a_clone_of_a_local_template_takes_none_of_its_chats(rig):
    rig.say(TABS)
    rig.git(rig.folder, "clone", rig.cwd, "blog")
    rig.git(rig.folder / "blog", "remote", "add", "upstream", rig.cwd)
    rig.git(rig.folder / "blog", "remote", "set-url", "origin", "git@example.com:acme/shop.git")
    rig.say("Hello there.", cwd=rig.folder / "blog")
    rig.git(rig.folder / "blog", "remote", "remove", "upstream")
    own_remote(rig, rig.folder / "blog", "globex")
    rig.say("Hello again.", cwd=rig.folder / "blog")
    assert (rig.texts(), rig.texts(cwd=rig.folder / "blog")) == ([TABS], [])


def test_clones_that_parted_have_everything_again_once_they_share_a_remote(rig):
    template, blog = rig.checkout("code/starter", STARTER), rig.checkout("code/blog", STARTER)
    rig.say(TABS, cwd=template)
    chat = rig.say(rule("blog"), cwd=blog).chat
    own_remote(rig, blog)
    rig.say("Hello there.", cwd=blog)
    assert rig.note(chat, cwd=template).turns == []
    assert all("blog" not in entry.text + entry.path for entry in rig.entries(True, template))
    rig.git(template, "remote", "set-url", "origin", "git@example.com:acme/blog.git")
    rig.say("Hello again.", cwd=template)
    assert rig.texts(cwd=template) == rig.texts(cwd=blog) == [TABS, rule("blog")]
    assert [turn.prompt for turn in rig.note(chat, cwd=template).turns] == [rule("blog")]


def test_linked_clones_of_a_template_stay_one(rig):
    clones = []
    for name in ("blog", "game"):
        clones.append(rig.checkout(f"code/{name}", STARTER))
        rig.say(rule(name), cwd=clones[-1])
        own_remote(rig, clones[-1])
        rig.say("Hello there.", cwd=clones[-1])
    rig.ok("projects", "link", clones[1], cwd=clones[0])
    for clone in clones:
        rig.say("Hello again.", cwd=clone)
        assert rig.texts(cwd=clone) == [rule("blog"), rule("game")]
