"""What differs from machine to machine: Windows' files and console, and the git that is installed."""

import io
import os
import shutil
import sys

import pytest

from gitmem import files
from gitmem.cli.output import can_ask
from tests.checkouts import put


@pytest.mark.parametrize("refusals", [3, 1000])
def test_a_file_that_a_reader_holds_open_is_written(tmp_path, monkeypatch, refusals):
    """As on Windows, where renaming over an open file is refused."""
    file = put(tmp_path / "state" / "file", "the old and longer text")
    before, replace, left = file.stat().st_ino, os.replace, iter(range(refusals))

    def refusing(source, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    files.write_atomically(file, "new")
    assert (file.read_text(), os.listdir(file.parent)) == ("new", ["file"])
    assert (file.stat().st_ino != before) == (refusals == 3)  # renamed, if the reader let go in time


class Device(io.FileIO):
    def isatty(self):
        return True


class Console(io.RawIOBase):
    def readable(self):
        return True

    def isatty(self):
        return True


def test_on_windows_only_a_console_is_asked_though_nul_claims_to_be_one(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    for raw, asked in [(Device(os.devnull), False), (Console(), True)]:
        with io.TextIOWrapper(io.BufferedReader(raw)) as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            assert can_ask() is asked


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_a_git_that_is_too_old_is_named(machine, remote, tmp_path):
    machine.ok("init", "--remote", remote)
    machine.environment["PATH"] = f"{tmp_path / 'bin'}:{machine.environment['PATH']}"

    def pretend(version):
        script = f'case "$*" in *--version) echo "git version {version}";; *) exec "{shutil.which("git")}" "$@";; esac'
        put(tmp_path / "bin" / "git", f"#!/bin/sh\n{script}\n").chmod(0o755)

    pretend("2.9.5")
    for command in ("init", "sync", "doctor", "status"):
        done = machine.gitmem(command)
        assert "git 2.31 or newer" in done.stdout + done.stderr
        assert done.returncode or command == "status"
    pretend("2.31.0.windows.1")
    machine.ok("sync")


@pytest.mark.parametrize("empty", [True, False])
def test_a_sha256_remote_is_refused_for_that_reason(new_machine, tmp_path, empty):
    machine, remote = new_machine("new"), tmp_path / "sha256"
    machine.git(tmp_path, "init", "--object-format=sha256", remote)
    if not empty:
        machine.git(remote, "commit", "--allow-empty", "-m", "Initial commit")
    assert "SHA-256" in machine.fails("init", "--remote", remote)
    assert not machine.home.path.exists()
