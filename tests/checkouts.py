"""Code repositories for tests of what gitmem writes into them."""

import subprocess
from pathlib import Path


def git(folder: Path, *args: str) -> str:
    settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
    options = [word for setting in settings for word in ("-c", setting)]
    return subprocess.run(
        ["git", *options, *args], cwd=folder, check=True, capture_output=True
    ).stdout.decode()


def put(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def commit(folder: Path, name: str, text: str) -> Path:
    put(folder / name, text)
    git(folder, "add", "--force", name)
    git(folder, "commit", "-m", name)
    return folder / name


def checkout(folder: Path) -> Path:
    folder.mkdir(parents=True)
    git(folder, "init")
    commit(folder, "README", "code\n")
    return folder


def status(folder: Path) -> str:
    return git(folder, "status", "--porcelain", "--untracked-files=all")


def snapshot(folder: Path) -> dict[str, bytes | None]:
    """The files and folders of a checkout, and its info/exclude."""
    paths = [path for path in folder.rglob("*") if ".git" not in path.parts or path.name == "exclude"]
    return {str(path): path.read_bytes() if path.is_file() else None for path in paths}
