"""The count of what an import took from one source, and of what it left out."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gitmem.distill.chat import Distilled
from gitmem.project.projects import Project
from gitmem.redact import redact
from gitmem.text import count, one_line, printable


@dataclass
class Tally:
    """What became of one source: the editors' chats, another tool's memory, or an export."""

    source: str
    dry_run: bool
    read: int = 0  # chats that were read, whether or not they held anything new
    known: int = 0  # items that the store already had, or had undone
    distilled: list[Distilled] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # each names an input and says why
    _added: dict[tuple[str, str], Counter[str]] = field(default_factory=dict)  # by project branch and name

    def add(self, project: Project, chats: int = 0, memories: int = 0, merged: int = 0) -> None:
        """Counts what a project gained. `merged` are additions to records that it already had."""
        if chats or memories or merged:
            counts = self._added.setdefault((project.branch, project.name), Counter())
            counts.update(chats=chats, memories=memories, merged=merged)

    @property
    def lines(self) -> list[str]:
        """The tally as sentences for the user."""
        verb = "Would import" if self.dry_run else "Imported"
        names = Counter(name for _, name in self._added)
        lines = [
            f"{verb} from {self.source} into {branch if names[name] > 1 else name}: {_in_words(counts)}."
            for (branch, name), counts in self._added.items()
        ] or [f"Nothing new from {self.source}."]
        if self.known:
            lines.append(f"Left as they were, being known or undone already: {count(self.known, 'item')}.")
        return [*map(shown, lines + self.remarks), *(f"Skipped {shown(line)}." for line in self.skipped)]

    @property
    def figures(self) -> dict[str, Any]:
        """The tally in the shape of `--json`."""
        return {
            "source": self.source,
            "dry_run": self.dry_run,
            "known": self.known,
            "skipped": list(map(shown, self.skipped)),
            **_numbers(sum(self._added.values(), Counter())),
            "projects": [
                {"project": name, "branch": branch, **_numbers(counts)}
                for (branch, name), counts in self._added.items()
            ],
        }


def fault_in(file: Path, fault: Exception) -> str:
    """Words the reason why a file was skipped."""
    return f"{file}: {getattr(fault, 'strerror', None) or fault}"


def _in_words(counts: Counter[str]) -> str:
    parts = [
        counts["chats"] and count(counts["chats"], "chat"),
        counts["memories"] and count(counts["memories"], "memory", "memories"),
        counts["merged"] and f"{count(counts['merged'], 'addition')} to what was known",
    ]
    return ", ".join(part for part in parts if part)


def _numbers(counts: Counter[str]) -> dict[str, int]:
    return {name: counts[name] for name in ("chats", "memories", "merged")}


def shown(line: str) -> str:
    """Makes a line safe to show. Names and paths come from the source, and may hold secrets or control codes."""
    return one_line(redact(printable(line)))
