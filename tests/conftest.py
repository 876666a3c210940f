"""Fixtures for every test, from the cheapest to the dearest.

`rig` calls gitmem's core in the test's own process. `machine`, `shop` and `pair` run real commands and hooks.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests import effort
from tests.fork_server import SERVER
from tests.in_process import Rig
from tests.machines import UserMachine

pytest.register_assert_rewrite("tests.sync.fleet", "tests.sync.machine_model")


def pytest_configure(config):
    config.addinivalue_line("markers", "fresh_processes: starts Python anew for each command and worker")
    config.addinivalue_line("markers", "slow: left out of the quick run, and run by .ci/run")
    config.addinivalue_line("markers", "slow_variants: like slow, for all of its parameters but the first")
    effort.load_profile(is_quick="not slow" in config.option.markexpr)
    if "TMPDIR" not in os.environ and _is_roomy_memory_disk("/dev/shm"):  # it spares the waits for fsync
        os.environ["TMPDIR"] = tempfile.tempdir = "/dev/shm"


def pytest_itemcollected(item):
    if item.get_closest_marker("slow_variants") and any(item.callspec.indices.values()):
        item.add_marker(pytest.mark.slow)


def pytest_unconfigure():
    SERVER.stop()


def _is_roomy_memory_disk(folder):
    """Tells whether tests can work there. In a container it is often tiny, or forbids running programs."""
    return (
        os.access(folder, os.W_OK)
        and shutil.disk_usage(folder).free > 2 << 30
        and not os.statvfs(folder).f_flag & os.ST_NOEXEC
    )


@pytest.fixture(autouse=True)
def forked_commands(request, monkeypatch):
    """Has commands and workers forked from a loaded server, unless the test is marked `fresh_processes`."""
    monkeypatch.setattr(SERVER, "is_enabled", not request.node.get_closest_marker("fresh_processes"))
    if hasattr(os, "posix_spawn"):
        monkeypatch.setattr(os, "posix_spawn", SERVER.spawn)


@pytest.fixture(autouse=True)
def temporary_home(tmp_path_factory, monkeypatch):
    """Gives the test process an empty home folder, and none of the user's settings for git or an editor."""
    # Not pytest's mktemp, which lists the thousands of earlier folders to number the next.
    homes = tmp_path_factory.getbasetemp() / "homes"
    homes.mkdir(exist_ok=True)
    home = Path(tempfile.mkdtemp(prefix="home", dir=homes))
    for name in [
        name
        for name in os.environ
        if name.startswith(("GIT_", "GITMEM_", "CURSOR_", "CLAUDE", "CODEX_", "XDG_"))
    ]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


@pytest.fixture
def new_machine(tmp_path):
    """A function that makes a machine on which `init` has not been run."""
    made = []

    def make(name):
        made.append(UserMachine(tmp_path / name))
        return made[-1]

    yield make
    for machine in made:
        machine.stop_workers()


@pytest.fixture
def machine(new_machine):
    """A machine that is set up, with no remote. The space in its home folder's name is on purpose."""
    machine = new_machine("first home")
    machine.ok("init")
    return machine


@pytest.fixture
def shop(machine):
    """A project's checkout on `machine`, in which its commands now run."""
    machine.cwd = machine.checkout("code/shop", "git@example.com:acme/shop.git")
    return machine.cwd


@pytest.fixture
def remote(tmp_path):
    """An empty bare repository to sync with."""
    path = tmp_path / "remote.git"
    UserMachine(tmp_path / "host").git(tmp_path, "init", "--bare", "--initial-branch=main", path)
    return path


@pytest.fixture
def pair(new_machine, remote):
    """Two machines on one remote, each with the project at its own path and spelling of the URL."""
    one, other = new_machine("laptop"), new_machine("desktop")
    one.cwd = one.checkout("code/shop", "git@example.com:acme/shop.git")
    other.cwd = other.checkout("src/webshop", "https://example.com/Acme/shop")
    for machine in (one, other):
        machine.ok("init", "--remote", remote)
    return one, other


@pytest.fixture
def rig(temporary_home):
    """A store and a project in the test's own process."""
    return Rig(temporary_home)
