import os
import shutil
import sys

import pytest

import install
from tests.checkouts import put

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses symlinks and sh")


@pytest.fixture
def command(tmp_path):
    path = put(tmp_path / "venv/bin/gitmem", '#!/bin/sh\nprintf "%s\\n" "$@"\nexit 7\n')
    path.chmod(0o755)
    return path


def test_linking_says_when_the_folder_is_not_on_path(command, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    assert "not on PATH" in install.link_command(command, tmp_path / "bin")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "PATH" not in install.link_command(command, tmp_path / "bin")
    assert (tmp_path / "bin/gitmem").readlink() == command


def test_a_foreign_command_is_left_alone(command, tmp_path):
    foreign = put(tmp_path / "bin/gitmem", "theirs")
    assert "left alone" in install.link_command(command, foreign.parent)
    assert foreign.read_text() == "theirs"


def test_a_foreign_command_earlier_on_path_is_named(command, tmp_path, monkeypatch):
    foreign = put(tmp_path / "first/gitmem", "theirs")
    foreign.chmod(0o755)
    monkeypatch.setenv("PATH", str(foreign.parent))
    assert str(foreign) in install.link_command(command, tmp_path / "bin")


def test_an_environment_is_kept_until_its_python_is_gone(tmp_path):
    environment = tmp_path / "venv"
    install.make_environment(environment)
    package = put(environment / "package", "")
    install.make_environment(environment)
    assert package.exists()
    install.program(environment, "python").unlink()
    install.make_environment(environment)
    assert not package.exists()
    assert install.works(install.program(environment, "python"), "-V")


def test_without_any_pip_the_error_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "works", lambda *command: False)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(SystemExit, match="python3-venv"):
        install.installer(tmp_path)


def test_an_old_python_is_told_so(monkeypatch):
    monkeypatch.setattr(install, "OLDEST_PYTHON", (sys.version_info.major + 1, 0))
    with pytest.raises(SystemExit, match="or newer"):
        install.main([])


def test_init_gets_the_options_and_gives_the_exit_code(command, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(install, "data_folder", lambda: tmp_path)
    monkeypatch.setattr(install, "install_packages", lambda venv, *_: shutil.copy(command, venv / "bin"))
    assert install.main(["--remote", "a b"]) == 7
    assert capfd.readouterr().out.endswith("init\n--remote\na b\n")
