"""Finds the decisions, lessons and chats behind a file, a folder or a symbol. Nothing undone is among them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from gitmem.code.judge import earlier_names
from gitmem.errors import GitmemError
from gitmem.git import ask
from gitmem.index import forgotten
from gitmem.index.index import Index
from gitmem.index.query import Hit
from gitmem.memory.browse import select
from gitmem.model import MAX_STATEMENT, Memory, Turn
from gitmem.project.projects import Project
from gitmem.rules.saved import in_doubt
from gitmem.search.checkout_status import mark_hits
from gitmem.store import layout
from gitmem.store.anchors import anchors_of, symbols_of, tests_of
from gitmem.store.catalog import Catalog
from gitmem.text import one_line, shorten

MOST_MEMORIES = 20
MOST_CHATS = 10
MOST_READ = 200  # memories or notes


@dataclass(frozen=True)
class CodeChange:
    """One turn that changed the code."""

    chat: str
    said: str
    prompt: str
    symbols: list[str]
    tests: str
    branch: str
    commit: str


@dataclass
class Reasons:
    """All that memory knows about one piece of code."""

    path: str
    symbol: str
    memories: list[Hit]
    chats: list[CodeChange]


def why(catalog: Catalog, index: Index, project: Project, target: str, start: Path | None = None) -> Reasons:
    """Explain PATH or PATH:SYMBOL, relative to the folder `start` or to the top of the repository."""
    path, symbol = _parsed(project, target, start)
    names = list(
        dict.fromkeys([path, *_committed_names(project, path), *earlier_names(catalog, project, path)])
    )
    file = PurePosixPath(path)
    mention = symbol.rpartition(".")[2] or (file.name if file.suffix else path + "/")
    candidates = _candidates(index, names, mention)
    turns = list(islice(_turns(catalog, project, candidates, names, symbol), MOST_CHATS))
    found = {
        hit.id: hit
        for hit in [hit for hit in candidates if hit.position < 0][:MOST_READ]
        if _is_about(catalog.memory(project.listing(hit.branch), hit.id), names, symbol, mention)
    }
    for chat, turn in turns:
        taught = select(
            index, "position < 0 AND chat = ? AND turn = ? AND kind != 'preference'", chat, turn.key
        )
        found |= {hit.id: hit for hit in taught}
    newest = sorted(
        found.values(), key=lambda hit: (hit.status != "superseded", hit.said, hit.id), reverse=True
    )
    work = [_code_change(chat, turn, _within(symbols_of(turn), names)) for chat, turn in turns]
    return Reasons(path, symbol, mark_hits(catalog, project, newest[:MOST_MEMORIES]), work)


def _candidates(index: Index, names: list[str], mention: str) -> list[Hit]:
    """List edits and memories with one of these paths or one below it, and memories that mention it, newest first."""
    lines = [spelled for name in names for spelled in (f"\n{name}\n", f"\n{name}/")]
    has_path = " OR ".join(["instr(char(10) || paths || char(10), ?)"] * len(lines))
    clause = f"(position < 0 OR kind = 'file_edit') AND ({has_path} OR position < 0 AND instr(text, ?))"
    return select(index, f"{clause} ORDER BY said DESC, position DESC", *lines, mention)


def _turns(
    catalog: Catalog, project: Project, candidates: list[Hit], names: list[str], symbol: str
) -> Iterator[tuple[str, Turn]]:
    """Yield the turns that changed the code, each with its chat and without the words of forgotten memories."""
    struck = forgotten.taught(catalog, [project.branch, layout.GLOBAL])
    edits = dict.fromkeys((hit.chat, hit.turn) for hit in candidates if hit.position >= 0)
    for chat in list(dict.fromkeys(chat for chat, _ in edits))[:MOST_READ]:
        note = catalog.note(project.branch, chat)
        left = note and forgotten.without(note, [row for row in struck if row.chat == chat])
        for turn in reversed(left.turns) if left else ():
            if (chat, turn.key) in edits and (not symbol or _has(_within(symbols_of(turn), names), symbol)):
                yield chat, turn


def _parsed(project: Project, target: str, start: Path | None) -> tuple[str, str]:
    """Split a target into a path from the repository's top and a symbol. A line number counts as no symbol."""
    drive = 2 if re.match(r"[A-Za-z]:[/\\]", target) else 0
    rest, _, symbol = target[drive:].strip().partition(":")
    given, symbol = target[:drive] + rest, symbol.lstrip(":")
    if not given or "\0" in given:
        raise GitmemError("Give a path, such as src/cart.py or src/cart.py:Cart.total.")
    top = project.checkout.top if project.checkout else None
    given = os.path.normpath(given.replace("\\", "/"))
    if top:
        inside = start if start and start.resolve().is_relative_to(top) else top
        folder = top if os.path.exists(top / given) and not os.path.exists(inside / given) else inside
        place = Path(os.path.realpath(folder / given))
        if not place.is_relative_to(top):
            raise GitmemError(
                f"{given} is not in {project.name}. Give a path of that project, or another project."
            )
        given = str(place.relative_to(top))
    return Path(given).as_posix(), "" if symbol.isdigit() else symbol.replace("::", ".").removesuffix("()")


def _committed_names(project: Project, path: str) -> list[str]:
    """List the earlier names of a file, from the renames in the code's history."""
    if not project.checkout or not project.checkout.git_folder or not (project.checkout.top / path).is_file():
        return []
    top, wanted = (
        project.checkout.top,
        ("--name-only", "-z", "--format=", "-n", "300", "--", f":(literal){path}"),
    )
    # A partial clone lacks the old contents by which an edited file is followed. Exact renames need none.
    listed = ask(top, "log", "--follow", *wanted) or ask(top, "log", "--follow", "-M100%", *wanted)
    return [
        name
        for name in dict.fromkeys(part.strip() for part in (listed or "").split("\0"))
        if name not in ("", path)
    ][:10]


def _within(symbols: dict[str, list[str]], names: list[str]) -> list[str]:
    """List the symbols that are in one of the files or folders `names`."""
    return [symbol for path, inside in symbols.items() if _is_under(path, names) for symbol in inside]


def _is_under(path: str, names: list[str]) -> bool:
    return any(path == name or path.startswith(name + "/") for name in names)


def _has(symbols: list[str], wanted: str) -> bool:
    """Say whether one of the symbols is the wanted one. `total` and `Cart` both mean `Cart.total`."""
    return any(f".{wanted}." in f".{symbol}." for symbol in symbols)


def _is_about(memory: Memory | None, names: list[str], symbol: str, mention: str) -> bool:
    """Say whether a memory is anchored to the code, or names it and is anchored nowhere else."""
    if memory is None:
        return False
    anchors = anchors_of(memory)
    paths = {*anchors, *(path for source in memory.standing_sources for path in source.paths)}
    is_here = any(_is_under(path, names) for path in paths)
    is_named = re.search(
        rf"(?<![\w-]){re.escape(mention)}(?!\w)" if mention[-1] != "/" else re.escape(mention), memory.text
    )
    if symbol:
        of_whole_file = is_here and memory.by in ("user", "agent", "team") and not _within(anchors, names)
        return (
            of_whole_file
            or _has(_within(anchors, names), symbol)
            or bool(is_named and (is_here or not paths))
        )
    return is_here or bool(is_named and not paths)


def _code_change(chat: str, turn: Turn, symbols: list[str]) -> CodeChange:
    prompt = shorten(one_line(turn.prompt), 200)
    return CodeChange(chat, turn.said, prompt, symbols[:12], tests_of(turn), turn.branch, turn.commit)


def lines(reasons: Reasons) -> list[str]:
    """Render the reasons as lines of text, for a terminal and for an agent alike."""
    target = ":".join(filter(None, [reasons.path, reasons.symbol]))
    output = ["Memories"] if reasons.memories else []
    for hit in reasons.memories:
        status = "" if hit.status == "active" else f" ({hit.status})"
        text = shorten(hit.text, MAX_STATEMENT) + in_doubt(hit.doubt)
        whose = "the team's " if layout.is_team(hit.branch) else ""
        output.append(f"- {hit.id[:8]} {hit.said[:10]} {whose}{hit.kind}{status}: {text}")
    output += ["Chats that changed it"] if reasons.chats else []
    for work in reasons.chats:
        facts = [
            ", ".join(work.symbols),
            work.tests and f"tests {work.tests}",
            work.branch and f"on {work.branch}",
        ]
        about = "; ".join(filter(None, facts))
        chat = work.chat[:8] if len(work.chat) == 36 else work.chat
        output.append(f"- {chat} {work.said[:10]} {work.prompt}{about and f' ({shorten(about, 200)})'}")
    return output or [f"No memory or chat is about {shorten(target, 200)}. A search may find more."]
