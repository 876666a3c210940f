"""Files whose content is never kept."""

from pathlib import Path


class PrivatePaths:
    def __init__(self, root: Path) -> None:
        self._root = root

    def matches(self, path: str) -> bool:
        return ".env" in path

    def exposed_by(self, command: str) -> bool:
        return ".env" in command or command in ("env", "printenv")

    def without_private_lines(self, output: str) -> str:
        return output
