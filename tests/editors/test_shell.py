"""Reading a command line for its programs and its files."""

import os
import random

import pytest

from gitmem.editors import shell


def programs(line):
    return [name for command in shell.commands(line) for name, _ in command.programs()]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("npm install", "npm"),
        ("CI=1 sudo -E /usr/bin/npm ci 2>&1 | tail -5", "sudo npm tail"),
        ("cd web&&npm i;ls", "cd npm ls"),
        ("timeout 60 python3 -m pip install x &>log", "timeout python3 pip"),
        ("uv run pytest; uv pip install x", "uv pytest uv"),
        ("bash -lc 'npm test'", "bash npm"),
        ('powershell -Command "npm.cmd test"', "powershell npm"),
        ("& 'C:\\Program Files\\nodejs\\npm.cmd' ci", "npm"),
        ("if true; then npm ci; fi", "true npm fi"),
        ("v=$(npm view x)", "npm"),
        ("pnpm add \\\n npm", "pnpm"),
        ("grep npm a # ; npm ci", "grep"),
        ('git commit -m "Say \\"no\\"; npm ci"', "git"),
        ("git commit -m 'x\nnpm ci'", "git"),
        ('git commit -m "$(cat <<\'EOF\'\nA "quote; npm ci\nnpm ci\nEOF\n)" && ls', "git ls"),
        ("git commit -m @'\nIt's; npm ci\n'@; ls", "git ls"),
        ("cat > a <<-EOF\nnpm ci\n\tEOF\nls", "cat ls"),
        ("cat <<< 'x'; ls", "cat ls"),
        ('echo "never closed; npm ci', "echo"),
    ],
)
def test_programs_are_told_from_text(line, expected):
    assert programs(line) == expected.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat ./src/a.py src/missing.py", "src/a.py"),
        ("cd src && sed -n '1,5p' a.py | head", "src/a.py"),
        ("(cd src; true); cat a.py", "a.py"),
        ("cd src; cd ..; nl -ba a.py", "a.py"),
        ("sed -i s/x/y/ 'src/b c.py' src/b\\ c.py", "src/b c.py,src/b c.py"),
        ("Get-Content -Path .\\src\\a.py", "src/a.py"),
        ("echo x >> src/a.py", "src/a.py"),
        ("head src/*.py", "src/a.py,src/b c.py"),
        ("rg -n a.py src/a.py", "src/a.py"),
        ("git mv src/old.py src/a.py", "src/old.py,src/a.py"),
        (
            "cd src && apply_patch <<'E'\n*** Begin Patch\n*** Update File: a.py\n*** Move to: n.py\nE",
            "src/a.py,src/n.py",
        ),
        ("ls a.py; git add a.py; echo cat a.py; grep -r x src; python a.py", ""),
    ],
)
def test_the_files_that_a_line_reads_or_changes(tmp_path, line, expected):
    (tmp_path / "src").mkdir()
    for file in ("a.py", "src/a.py", "src/b c.py"):
        (tmp_path / file).touch()
    found = shell.files(line, shell.commands(line), str(tmp_path))
    assert ",".join(os.path.relpath(file, tmp_path).replace(os.sep, "/") for file in found) == expected


def test_no_line_is_too_broken_to_read(tmp_path):
    rng = random.Random(0)
    pieces = [*"'\"\\\n ;&|()<>`#@*\0~-", "<<", "$(", "EOF", "cat", "cd", "sh -c", "\ud800", "mv"]
    for _ in range(3000):
        line = "".join(rng.choices(pieces, k=rng.randrange(12)))
        ran = shell.commands(line)
        assert all(os.path.isabs(file) for file in shell.files(line, ran, str(tmp_path)))
        assert len(shell.compared(ran)) <= len(line) + 1
