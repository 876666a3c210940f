"""Judges a checkout's team files, for CI and for a commit hook. It needs no store, and writes nothing."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.code.locate import is_gone, locate
from gitmem.code.work_tree import Unanswered, WorkTree
from gitmem.errors import FormatError, GitmemError
from gitmem.model import Memory, has_expired
from gitmem.project.checkout import Checkout
from gitmem.redact import redact
from gitmem.store.anchors import Anchor, depends_on, outlasts_its_code
from gitmem.team import block, file, overlap
from gitmem.team.folder import FOLDER, Listing
from gitmem.team.view import replaced_among
from gitmem.text import decode, printable, visible


class Problem(NamedTuple):
    """One thing that is wrong with a file. An error fails the check, and a warning does not."""

    path: str
    line: int
    level: str  # error or warning
    message: str


class Report(NamedTuple):
    memories: int
    problems: list[Problem]


def check(checkout: Checkout) -> Report:
    """Check every team file, and the blocks that are made from them. No problem quotes a secret."""
    top, listing = checkout.top, Listing(str(checkout.top))
    problems = [Problem(path, 1, "error", f"Skipped: {why}.") for path, why in listing.skipped.items()]
    ids = file.ids_of(listing.stamps)
    memories: list[Memory] = []
    texts: dict[str, str] = {}
    for path in [*ids, *listing.others]:
        text = ""
        try:
            data = file.read(top, path)
            text = texts[path] = visible(printable(decode(data)))
            problems += _secrets(path, text)
            memories += [file.parse(path, ids[path], data)] if path in ids else []
        except FormatError as fault:
            if path in ids:
                named = re.match(r"`(\w+)`", str(fault))
                line = _line_of(text, named[1] + ":" if named else "<<<<<<< ")
                problems.append(Problem(path, line, "error", f"Skipped: {fault}."))
    unread = (path for path in listing.others if not path.rpartition("/")[2].lower().startswith("readme"))
    problems += [
        Problem(path, 1, "warning", "Not read, since its name does not end in .md.") for path in unread
    ]
    replaced = replaced_among(memories)
    standing = [memory for memory in memories if memory.id not in replaced]
    current = [memory for memory in standing if not has_expired(memory.until)]
    for memory, key, level, message in [*_stale(standing), *_gone(checkout, current), *_at_odds(current)]:
        text = texts[memory.path]
        problems.append(
            Problem(memory.path, _line_of(text, key) if key else _statement_line(text), level, message)
        )
    if checkout.doubt and memories:
        problems.append(
            Problem(FOLDER, 1, "warning", f"No memory was checked against its code. {checkout.doubt}")
        )
    problems += _blocks(top, memories)
    shown = (each._replace(path=file.shown(each.path), message=printable(each.message)) for each in problems)
    return Report(len(memories), sorted(shown))


# A problem before its line is known: the memory, the field that it is about, the level and the message.
_OfMemory = tuple[Memory, str, str, str]


def _secrets(path: str, text: str) -> Iterator[Problem]:
    message = "This holds a secret. Remove it and, if it was ever pushed, rotate it."
    for line in file.secret_lines(text) or ([1] if file.shown(path) != path else []):
        yield Problem(path, line, "error", message)


def _stale(memories: list[Memory]) -> Iterator[_OfMemory]:
    for memory in memories:
        if has_expired(memory.until):
            yield memory, "until:", "warning", f"It expired on {memory.until}. Delete it, or move the date."
        for name in memory.extra.get("unknown", []):
            yield memory, f"{name}:", "warning", f"The field `{name}` means nothing, and is ignored."


def _gone(checkout: Checkout, memories: list[Memory]) -> Iterator[_OfMemory]:
    """Find the memories whose code is gone: by their anchors or, with none, by their paths."""
    tree = WorkTree(checkout)
    wanted = {memory.id: _code_of(memory, tree) for memory in memories}
    anchors = dict.fromkeys(anchor for found in wanted.values() for anchor in found)
    with tempfile.TemporaryDirectory(prefix="gitmem-") as cache:
        located = locate(tree, anchors, Path(cache)) if anchors else {}
    for memory in memories:
        places = {anchor: located[anchor] for anchor in wanted[memory.id]}
        key = "code:" if memory.sources[0].code else "paths:"
        if is_gone(places.values()):
            names = ", ".join(":".join(filter(None, anchor[:2])) for anchor in list(places)[:3])
            advice = "Delete the file, or bring it up to date."
            yield memory, key, "error", f"Its code is gone ({names}). {advice}"
        elif moved := [
            anchor for anchor, place in places.items() if place.paths and tree.is_absent(anchor.path)
        ]:
            now = redact(places[moved[0]].paths[0])
            yield memory, key, "warning", f"{moved[0].path} is now {now}. Change the path here."


def _code_of(memory: Memory, tree: WorkTree) -> list[Anchor]:
    if anchors := depends_on(memory):
        return [anchor for _, anchor in anchors]
    paths = memory.sources[0].paths
    if outlasts_its_code(memory) or not all(_is_missing(path, tree) for path in paths):
        return []
    return [Anchor(path) for path in paths]


def _is_missing(path: str, tree: WorkTree) -> bool:
    """Whether a path is gone. One that git ignores does not count, since every fresh clone lacks it."""
    if "*" in path or not tree.is_absent(path):
        return False
    try:
        tree.git("check-ignore", "--", f"./{path}", f"./{path}/")
    except Unanswered:
        return True
    return False


def _at_odds(memories: list[Memory]) -> Iterator[_OfMemory]:
    by_text = {memory.text: memory for memory in memories if memory.kind != "lesson"}
    pairs = sorted(sorted(pair) for *pair, how in overlap.between(by_text, by_text) if how == "reverses")
    for one, other in (map(by_text.__getitem__, pair) for pair in pairs):
        here, there = (set(memory.sources[0].paths) for memory in (one, other))
        if here == there or here & there:  # else one is an exception for its own files
            yield one, "", "warning", f"It seems to contradict {other.path}. Delete or reword one of them."


def _blocks(top: Path, memories: list[Memory]) -> Iterator[Problem]:
    name = block.SETTINGS
    try:
        for name in block.files_with_block(top):
            if line := block.outdated_at(top, name, block.lines_for(memories)):
                message = "The block of the team's rules is out of date. Run `gitmem team agents-md`."
                yield Problem(name, line, "error", message)
    except GitmemError as error:
        yield Problem(name, 1, "error", redact(str(error)))


def _line_of(text: str, opening: str) -> int:
    found = re.search(rf"(?im)^{re.escape(opening)}", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def _statement_line(text: str) -> int:
    front = re.match(r"(?s)\s*(?:---[ \t]*\n.*?\n---[ \t]*\n\s*)?", text)
    return text.count("\n", 0, front.end() if front else 0) + 1
