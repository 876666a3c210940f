"""Terminal output that commands share: colour, the pager, JSON, and how a memory and a change look."""

import io
import json
import os
import shutil
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from gitmem.dates import local
from gitmem.model import Source
from gitmem.store.catalog import Entry
from gitmem.store.memory_file import quoted
from gitmem.text import printable

if TYPE_CHECKING:
    from gitmem.memory.differences import Difference

T = TypeVar("T")

_CHANGES = {
    "added": ("+", "green"),
    "restored": ("+", "green"),
    "changed": ("~", "cyan"),
    "retired": ("-", "red"),
}


def can_ask() -> bool:
    """Say whether someone at a terminal can answer a question."""
    if sys.stdin is None or not sys.stdin.isatty():
        return False
    # On Windows NUL passes for a terminal. Python opens it as a plain file, and a console as something else.
    return sys.platform != "win32" or not isinstance(getattr(sys.stdin.buffer, "raw", None), io.FileIO)


def paint(text: str, colour: str) -> str:
    """Colour text if it goes to a terminal. `colour` may also be dim or bold."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty():
        return printable(text)
    style: dict[str, Any] = {colour: True} if colour in ("dim", "bold") else {"fg": colour}
    return typer.style(printable(text), **style)


def say(*lines: str) -> None:
    """Print lines to standard output."""
    for line in lines:
        typer.echo(line)


def warn(line: str) -> None:
    """Print a line to standard error, where it does not mix with JSON."""
    typer.echo(printable(line), err=True)


def page(lines: Iterable[str]) -> None:
    """Print lines, through the pager if they do not fit on the screen."""
    text = "\n".join(lines)
    if not (sys.stdout.isatty() and can_ask()) or text.count("\n") < shutil.get_terminal_size().lines - 1:
        return say(text) if text else None
    import pydoc

    os.environ.setdefault("LESS", "FRX")
    return pydoc.pager(text + "\n")


def with_progress(items: list[T], label: str, fewest: int = 5) -> Iterable[T]:
    """Show a progress bar while the items are gone through, if there are enough of them and a terminal."""
    if len(items) < fewest or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, console=Console(stderr=True), transient=True)


def short_chat_id(chat: str) -> str:
    """Shorten a chat's id to its first 8 characters if it is a UUID. Other ids may differ only at their end."""
    return chat[:8] if len(chat) == 36 and chat.count("-") == 4 else chat


def print_json(value: object) -> None:
    say(json.dumps(value, indent=2, ensure_ascii=False))


def as_json(entry: Entry) -> dict[str, object]:
    """Return the fields that every command prints for a memory under --json."""
    fields = {name: getattr(entry, name) for name in ("id", "kind", "text", "status", "scope")}
    details = {
        name: getattr(entry, name) for name in ("path", "branch", "by", "confidence", "evidence", "strength")
    }
    details |= {"pinned": bool(entry.pinned), "said": entry.said}
    details |= {"until": entry.until or None, "doubt": entry.doubt or None}
    return fields | {"chat": entry.chat or None} | details


def memory_line(entry: Entry) -> str:
    """Render a memory on one line: its id, kind and text, and anything unusual about it."""
    remarks = [
        "" if entry.scope == "project" else entry.scope,
        "pinned" if entry.pinned else "",
        f"until {entry.until}" if entry.until else "",
        "unsure" if entry.unsure else "",
        "muted"
        if (entry.scope, entry.status) == ("team", "forgotten")
        else entry.status.removeprefix("active"),
        entry.doubt if entry.status in ("disputed", "overruled") else "",
    ]
    return item_line(entry.id, entry.kind, entry.text) + in_brackets(remarks)


def item_line(id: str, kind: str, text: str) -> str:
    return f"{paint(id[:8], 'yellow')} {paint(f'{kind:<10}', 'dim')} {text}"


def in_brackets(remarks: list[str]) -> str:
    """Render what is unusual about an item, to follow it. Empty remarks are left out."""
    return paint(f" ({', '.join(filter(None, remarks))})", "magenta") if any(remarks) else ""


def reason_line(reason: str) -> str:
    """Render why a memory is unsure, to stand under it."""
    return paint(f"    Unsure: {reason}", "dim")


def code_line(symbols: dict[str, list[str]]) -> str:
    """Render files with their symbols on one line."""
    return printable(
        "; ".join(f"{path} ({', '.join(names)})" if names else path for path, names in symbols.items())
    )


def source_lines(source: Source) -> list[str]:
    """Render who said a memory, where, and in which words."""
    about = [
        f"Said by the {source.speaker}",
        local(source.said),
        f"in chat {source.chat}" if source.chat else "",
        f"on {source.branch}" if source.branch else "",
        f"at {source.commit[:8]}" if source.commit else "",
        f"about {', '.join(source.paths)}" if source.paths else "",
        f"({source.undone})" if source.undone else "",
    ]
    return [
        paint(" ".join(filter(None, about)), "dim"),
        *(quoted(source.quote).split("\n") if source.quote else []),
    ]


def change_lines(differences: "Iterable[Difference]", indent: str = "") -> list[str]:
    """Render what changed, one line for each difference and one more for an earlier wording."""
    lines = []
    for found in differences:
        sign, colour = _CHANGES[found.change]
        label = paint(
            f"{sign} {found.change:<8} {'next step' if found.kind == 'next' else found.kind:<10}", colour
        )
        detail = paint(f" ({found.detail})", "dim") if found.detail else ""
        lines.append(f"{indent}{label} {paint(f'{found.id[:8]:<8}', 'yellow')} {found.text}{detail}")
        if found.before:
            lines.append(paint(f"{indent}{'was:':>30} {found.before}", "dim"))
    return lines
