import os

import pytest

from gitmem.editors.generated import GeneratedFile
from tests.checkouts import checkout, commit, git, put, snapshot, status

NAME = ".cursor/made.txt"
ODD_NAMES = [" lead", "[id]", "#a!", "café", "-n"]
if os.name != "nt":
    ODD_NAMES += ["trail ", "a*?", "back\\slash", "two\nlines", ":(top)"]


@pytest.fixture
def repo(tmp_path):
    return checkout(tmp_path / "code")


def generate(workspace):
    file = GeneratedFile(workspace, NAME)
    assert not file.is_tracked()
    assert file.hide()
    # Leaves info/exclude to do the job alone, as beside a tracked .gitignore.
    file.path.with_name(".gitignore").unlink()
    put(file.path, "made")


def withdraw(workspace):
    file = GeneratedFile(workspace, NAME)
    file.path.unlink()
    file.unhide()
    file.remove_empty_folders()


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_subfolder_with_an_odd_name(repo, name):
    (repo / name).mkdir()
    put(repo / "abc" / NAME, "theirs")
    before = snapshot(repo)
    generate(repo / name)
    assert status(repo) == f"?? abc/{NAME}\n"
    withdraw(repo / name)
    assert snapshot(repo) == before


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_worktrees_share_their_lines_until_the_last_is_done(repo, tmp_path, order):
    trees = [repo, tmp_path / "other"]
    git(repo, "worktree", "add", str(trees[1]))
    before = snapshot(repo)
    for tree in trees:
        generate(tree)
    withdraw(trees[order[0]])
    assert status(trees[order[1]]) == ""
    withdraw(trees[order[1]])
    assert snapshot(repo) == before


@pytest.mark.parametrize(("submodule", "workspace"), [("lib", "lib"), (".cursor", ".")])
def test_a_submodule(repo, tmp_path, submodule, workspace):
    git(repo, "submodule", "add", str(checkout(tmp_path / "library")), submodule)
    git(repo, "commit", "-m", "Add a submodule")
    before = snapshot(repo)
    generate(repo / workspace)
    assert status(repo) == status(repo / submodule) == ""
    withdraw(repo / workspace)
    assert snapshot(repo) == before


def test_a_worktree_of_a_submodule(repo, tmp_path):
    git(repo, "submodule", "add", str(checkout(tmp_path / "library")), "lib")
    git(repo / "lib", "worktree", "add", str(tmp_path / "other"))
    generate(repo / "lib")
    generate(tmp_path / "other")
    withdraw(tmp_path / "other")
    assert status(repo / "lib") == ""


def test_the_empty_folder_of_a_submodule_stays(repo, tmp_path):
    git(repo, "submodule", "add", str(checkout(tmp_path / "library")), ".cursor")
    git(repo, "commit", "-m", "Add a submodule")
    git(repo, "submodule", "deinit", ".cursor")
    GeneratedFile(repo, NAME).remove_empty_folders()
    assert status(repo) == ""


def test_a_tracked_file_in_another_case_counts(repo):
    commit(repo, ".cursor/Made.txt", "theirs")
    assert GeneratedFile(repo, NAME).is_tracked()


def test_an_inherited_git_dir_is_ignored(repo, tmp_path, monkeypatch):
    other = checkout(tmp_path / "other")
    before = snapshot(other)
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    generate(repo)
    assert snapshot(other) == before
