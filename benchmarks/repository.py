"""Filling a code repository quickly."""

import subprocess
from pathlib import Path


def write_files(folder: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())


def add_commits(folder: Path, messages: list[str]) -> None:
    """Empty ones on `main`, an hour apart."""
    script = b""
    for at, message in enumerate(text.encode() for text in messages):
        script += b"commit refs/heads/main\ncommitter Developer <developer@example.com> "
        script += b"%d +0000\ndata %d\n%s\n" % (1_750_000_000 + 3600 * at, len(message), message)
        script += b"" if at else b"from refs/heads/main^0\n"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=script, check=True)
