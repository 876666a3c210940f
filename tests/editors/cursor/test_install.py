import json
import os
from pathlib import Path

import pytest

from gitmem.editors.cursor.install import HOOKS_PATH, hooks_file, install, registered, uninstall
from gitmem.editors.launch import hook_command
from gitmem.editors.settings.jsonc import Settings
from gitmem.errors import GitmemError
from gitmem.files import shipped
from tests.checkouts import checkout, commit, git, put, snapshot, status

posix = pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
MANIFEST = json.loads((shipped("hooks") / "cursor.json").read_bytes())
THEIRS = """\
// My hooks
{
    "version": 1,
    "hooks": {
        "stop": [
            { "command": "./gitmem-backup.sh" }, // last
        ],
        "sessionEnd": [],
        "beforeReadFile": [{"type": "prompt", "prompt": "Safe?"}, 7]
    }
}
"""


@pytest.fixture(autouse=True)
def user_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "user")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "my store"


@pytest.fixture
def repo(tmp_path):
    return checkout(tmp_path / "code")


def test_a_first_install_follows_the_manifest(store):
    assert registered() == {}
    install(store)
    commands = {event: hook_command(store, "cursor", event) for event in MANIFEST}
    hooks = {event: [{"command": commands[event], "timeout": 10, **MANIFEST[event]}] for event in MANIFEST}
    assert json.loads(hooks_file().read_bytes()) == {"version": 1, "hooks": hooks}
    assert registered() == commands
    assert uninstall()
    assert not hooks_file().exists()
    assert uninstall() == []


@pytest.mark.parametrize(
    "text",
    [
        THEIRS,
        "\ufeff" + THEIRS.replace("\n", "\r\n"),
        "",
        "// later",
        "{}",
        '{"version": 1}',
        '{"version": 1, "hooks": {}}',
        '{"version" : 1, "hooks" : {"stop" : [ ]}}',
        '{"hooks": {"stop": [{"command": "x"}]}}',
    ],
)
def test_a_second_install_changes_nothing_and_uninstall_restores_the_bytes(store, text):
    file = put(hooks_file(), text)
    install(store)
    assert registered().keys() == MANIFEST.keys()
    assert Settings(file).get(["version"]) == 1
    installed = file.read_bytes()
    assert "Already" in install(store)[0]
    assert file.read_bytes() == installed
    uninstall()
    assert file.read_bytes() == text.encode()


def test_old_paths_duplicates_and_unused_events_are_cleared(store, tmp_path):
    old, theirs = {"command": hook_command(tmp_path / "old", "cursor", "stop")}, {"command": "theirs"}
    put(hooks_file(), json.dumps({"hooks": {"stop": [old, theirs, old], "afterAgentThought": [old, theirs]}}))
    assert "Updated" in install(store)[0]
    hooks = json.loads(hooks_file().read_bytes())["hooks"]
    assert hooks["stop"] == [{"command": hook_command(store, "cursor", "stop"), "timeout": 10}, theirs]
    assert hooks["afterAgentThought"] == [theirs]


def test_a_hook_added_to_our_file_survives_with_its_version(store):
    install(store)
    settings = Settings(hooks_file())
    settings.append(["hooks", "stop"], {"command": "theirs"})
    settings.save()
    uninstall()
    assert json.loads(hooks_file().read_bytes()) == {"version": 1, "hooks": {"stop": [{"command": "theirs"}]}}


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": []}', '{"hooks": {"stop": {}}}'])
def test_a_bad_file_is_left_alone(store, text):
    put(hooks_file(), text)
    with pytest.raises(GitmemError, match=r"hooks\.json"):
        install(store)
    assert hooks_file().read_text() == text


def test_a_project_install_leaves_no_trace_in_git(store, repo):
    before = snapshot(repo)
    install(store, repo)
    assert registered(repo).keys() == MANIFEST.keys()
    assert registered() == {}
    assert status(repo) == ""
    assert "/hooks.json" in (repo / ".cursor/.gitignore").read_text().splitlines()
    uninstall(repo)
    assert snapshot(repo) == before


def test_the_users_untracked_file_stays_visible(store, repo):
    put(repo / HOOKS_PATH, THEIRS)
    before = snapshot(repo)
    install(store, repo)
    assert status(repo) == f"?? {HOOKS_PATH}\n"
    uninstall(repo)
    assert snapshot(repo) == before


@pytest.mark.parametrize(("name", "text"), [(HOOKS_PATH, THEIRS), (".cursor/.gitignore", "!*.json\n")])
def test_a_project_install_that_git_would_show_is_refused(store, repo, name, text):
    commit(repo, name, text)
    before = snapshot(repo)
    with pytest.raises(GitmemError, match="install --global"):
        install(store, repo)
    assert uninstall(repo) == []
    assert snapshot(repo) == before


def test_uninstall_does_not_edit_a_file_committed_since(store, repo):
    install(store, repo)
    commit(repo, HOOKS_PATH, (repo / HOOKS_PATH).read_text())
    with pytest.raises(GitmemError, match="by hand"):
        uninstall(repo)
    assert status(repo) == ""


@posix
@pytest.mark.parametrize("link", [".cursor", HOOKS_PATH])
def test_a_project_file_behind_a_symlink_is_refused(store, repo, tmp_path, link):
    target = put(tmp_path / "dotfiles" / HOOKS_PATH, "{}")
    (repo / link).parent.mkdir(exist_ok=True)
    (repo / link).symlink_to(tmp_path / "dotfiles" / link)
    with pytest.raises(GitmemError, match=r"symlink.*install --global"):
        install(store, repo)
    assert target.read_text() == "{}"


def test_uninstalling_in_one_worktree_keeps_the_other_hidden(store, repo, tmp_path):
    git(repo, "worktree", "add", str(tmp_path / "other"))
    install(store, repo)
    install(store, tmp_path / "other")
    uninstall(repo)
    assert status(tmp_path / "other") == ""


def test_a_missing_workspace_is_not_created(store, tmp_path):
    with pytest.raises(GitmemError, match="not a folder"):
        install(store, tmp_path / "gone")
    assert uninstall(tmp_path / "gone") == []
    assert not (tmp_path / "gone").exists()
