"""Over a real sshd and `git http-backend`: logins that work, expire and hang."""

import os

import pytest

from gitmem.doctor.status import status
from gitmem.errors import GitmemError
from gitmem.sync import git_command
from tests.checkouts import git
from tests.git_server import serving
from tests.machines import made_up
from tests.ssh_server import serving_ssh

PORT, TABS = "Staging runs on port 8443.", "Always use tabs in Makefiles."
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in for a person is a shell script")


@pytest.fixture
def person(tmp_path, monkeypatch):
    """Answers git's and ssh's questions with the file `answer`, and notes each in `asked`."""
    script = tmp_path / "askpass"
    script.write_text(f'#!/bin/sh\necho "$1" >> "{tmp_path}/asked"\ncat "{tmp_path}/answer"\n')
    script.chmod(0o755)
    for name, value in {"GIT_ASKPASS": script, "SSH_ASKPASS": script, "SSH_ASKPASS_REQUIRE": "force"}.items():
        monkeypatch.setenv(name, str(value))
    return tmp_path / "asked", tmp_path / "answer"


def exchange_through(fleet, url):
    for member in fleet.members:
        member.store.configure("remote", url)
    one, other = fleet.members
    one.remember(PORT)
    one.sync()
    other.sync()
    assert list(other.standing()) == [PORT]
    one.remember(TABS)
    return one


def fails_and_shows(member, cause, interactive=False):
    with pytest.raises(GitmemError, match=cause):
        member.app.sync(interactive)
    shown = status(member.app, member.project)
    assert shown.unpushed == 1 and any(cause in problem for problem in shown.problems)


def times_out(member, monkeypatch):
    member.store.configure("sync_timeout", 1)
    monkeypatch.setattr(git_command, "TIME_TO_TYPE", 5)
    for interactive in (False, True):
        fails_and_shows(member, "timed out: no answer in 1 seconds", interactive)
    member.store.configure("sync_timeout", 25)


def recovers_by_asking(fleet, member, asked):
    assert not asked.exists()
    member.app.sync(interactive=True)
    assert asked.exists() and fleet.remote_heads() == member.repo.heads()
    assert not any("Could not" in problem for problem in status(member.app, member.project).problems)


def test_over_http_with_a_credential_helper(fleet, person, monkeypatch):
    asked, answer = person
    old, new, stored = made_up(16), made_up(16, seed=1), fleet.folder / "credentials"
    with serving(fleet.remote, f"me:{old}") as server:
        stored.write_text(f"http://me:{old}@127.0.0.1:{server.server_port}\n")
        git(fleet.folder, "config", "--global", "credential.helper", f"store --file '{stored}'")
        member = exchange_through(fleet, server.url.replace("//", "//me@"))
        server.hanging = True
        times_out(member, monkeypatch)
        server.hanging, server.login = False, f"me:{new}"
        fails_and_shows(member, "Authentication failed")
        fails_and_shows(member, "prompts disabled")  # git has dropped the refused password
        answer.write_text(new)
        recovers_by_asking(fleet, member, asked)
        assert new in stored.read_text()


@pytest.mark.slow
def test_over_ssh(fleet, person, monkeypatch):
    asked, answer = person
    with serving_ssh(fleet.remote, fleet.folder / "ssh") as server:
        git(fleet.folder, "config", "--global", "core.sshCommand", server.command)
        member = exchange_through(fleet, server.url)
        server.hanging.touch()
        times_out(member, monkeypatch)
        server.hanging.unlink()
        revoked = server.authorized.rename(server.authorized.with_name("revoked"))
        fails_and_shows(member, "Permission denied")
        revoked.rename(server.authorized)
        server.known_hosts.unlink()
        fails_and_shows(member, "Host key verification failed")
        answer.write_text("yes\n")
        recovers_by_asking(fleet, member, asked)


def test_inherited_git_variables_are_kept_from_git_and_left_in_our_environment(tmp_path, monkeypatch):
    git(tmp_path, "init", "--bare", "memory.git")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path))
    asked = git_command.GitCommand(20).run(tmp_path / "memory.git", "rev-parse", "--git-path", "objects")
    assert os.path.samefile(asked.output.strip(), tmp_path / "memory.git" / "objects")
    assert os.environ["GIT_OBJECT_DIRECTORY"] == str(tmp_path)
