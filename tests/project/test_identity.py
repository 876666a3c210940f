import shutil
from pathlib import Path

import pytest

from gitmem.project.remote_url import normalised, without_credentials
from tests.machines import made_up

TABS = "Always use tabs in Makefiles."


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "git@github.com:Acme/shop.git",
            "https://me:pw@GitHub.com/acme/shop/",
            "ssh://git@ssh.github.com:443/acme/shop",
        ],
        ["git@ssh.dev.azure.com:v3/acme/web/shop", "https://acme@dev.azure.com/acme/web/_git/shop"],
        ["ssh://git@git.example.com:7999/web/shop.git", "https://git.example.com/scm/web/shop.git"],
    ],
)
def test_spellings_of_one_remote_agree(spellings):
    assert len({normalised(url, Path()) for url in spellings}) == 1


def test_credentials_in_a_remote_are_never_stored_or_shown(rig):
    token = made_up(20)
    url = f"https://{token}@example.com/acme/private.git"
    rig.say(TABS, cwd=rig.checkout("private", url))
    assert token.lower().encode() not in rig.every_byte().lower()
    assert without_credentials(url) == "https://example.com/acme/private.git"


def test_worktrees_and_subfolders_belong_to_the_repository(rig):
    rig.git(rig.cwd, "worktree", "add", rig.folder / "k3f")
    (rig.cwd / "api").mkdir()
    rig.say(TABS, cwd=rig.folder / "k3f")
    assert rig.texts() == rig.texts(cwd=rig.cwd / "api") == [TABS]


@pytest.mark.parametrize("kind", ["remote", "commit", "empty", "folder"])
def test_memory_survives_a_move_and_then_a_new_remote(rig, kind):
    folder = rig.cwd if kind == "remote" else rig.checkout("app") if kind == "commit" else rig.folder / "app"
    folder.mkdir(exist_ok=True)
    if kind == "empty":
        rig.git(folder, "init")
    rig.say(TABS, cwd=folder)
    folder = folder.rename(rig.folder / "moved")
    rig.say("Hello.", cwd=folder)
    assert rig.texts(cwd=folder) == [TABS]
    rig.git(folder, "init")
    rig.git(folder, "config", "remote.origin.url", "git@example.com:acme/renamed.git")
    rig.say("Hello again.", cwd=folder)
    assert rig.texts(cwd=rig.checkout("clone", "https://example.com/acme/renamed")) == [TABS]


def test_a_folder_name_or_a_shared_root_commit_joins_nothing(rig):
    rig.say(TABS)
    fork = shutil.copytree(rig.cwd, rig.folder / "forks/shop")
    rig.git(fork, "remote", "set-url", "origin", "git@example.com:other/shop.git")
    assert rig.texts(cwd=fork) == rig.texts(cwd=rig.checkout("elsewhere/shop")) == []


def test_another_repository_at_the_same_path_is_another_project(rig):
    rig.say(TABS)
    shutil.rmtree(rig.cwd)
    rig.say("Hello.", cwd=rig.checkout("code/shop", "git@example.com:globex/shop.git"))
    assert rig.texts() == [] and "tabs" not in rig.rules(rig.cwd)


def test_a_shallow_clones_root_is_no_identity(rig):
    origin = rig.checkout("origin")
    rig.git(origin, "commit", "--allow-empty", "-m", "Second")
    for name in ("one", "two"):
        rig.git(rig.folder, "clone", "--depth=1", origin.as_uri(), name)
        rig.git(rig.folder / name, "remote", "remove", "origin")
    rig.say(TABS, cwd=rig.folder / "one")
    assert rig.texts(cwd=rig.folder / "two") == []


def test_dotfiles_in_git_do_not_make_every_folder_one_project(rig):
    rig.git(rig.folder, "init")
    for name in ("one", "two"):
        (rig.folder / name).mkdir()
    rig.say(TABS, cwd=rig.folder / "one")
    assert rig.texts(cwd=rig.folder / "two") == []


def test_two_branches_found_to_be_one_project_are_joined(rig):
    old = rig.checkout("before-it-had-a-remote")
    rig.say(TABS, cwd=old)
    rig.say("Use pnpm here, never npm.")
    rig.git(old, "remote", "add", "origin", "https://example.com/acme/shop")
    rig.say("Hello.", cwd=old)
    assert len(rig.texts()) == 2 and len(rig.app.projects.all()) == 1
    assert rig.rules(old) == rig.rules(rig.cwd)


def test_two_clones_of_a_starter_kit_part_when_each_gets_its_own_remote(rig):
    kits = [rig.checkout(f"code/{name}", "git@example.com:kits/starter.git") for name in ("blog", "game")]
    for kit in kits:
        rig.say("Hello there.", cwd=kit)
    for kit in kits:
        rig.git(kit, "remote", "set-url", "origin", f"git@example.com:acme/{kit.name}.git")
        rig.say(f"Never deploy the {kit.name} on Fridays.", cwd=kit)
    assert [rig.texts(cwd=kit) for kit in kits] == [
        [f"Never deploy the {kit.name} on Fridays."] for kit in kits
    ]
