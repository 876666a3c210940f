"""Finding the symbols that a turn's edits changed, by where the new text is and by what differs from git's copy."""

import os
import textwrap

from gitmem.code.content import Content, last_name
from gitmem.code.describe import Describer, Redact
from gitmem.code.outline import plainly_defined
from gitmem.code.work_tree import MAX_BYTES, Unanswered, WorkTree, as_content
from gitmem.store.anchors import Anchor

MOST_FILES = 20
MOST_SYMBOLS = 12  # of one file
_MOST_PIECES = 200
_SHORTEST_LINE = 8


def changed_by(tree: WorkTree, edits: dict[str, list[str]], redact: Redact, live: bool) -> list[Anchor]:
    """Returns anchors for what was changed. `edits` has the texts written to each file.

    `live` says that they were written just now, so that git's copy shows the file as it was before them.
    """
    paths = list(edits)[:MOST_FILES]
    on_disk = tree.not_ignored(paths)
    anchors = []
    for path in paths:
        now = tree.content(path) if path in on_disk else None
        found = _in_file(tree, now, edits[path], redact, live) if now else []
        if not found and (now or tree.is_absent(path)):
            found = _in_text(path, edits[path], redact)
        anchors += found
    return anchors


def _in_file(tree: WorkTree, now: Content, written: list[str], redact: Redact, live: bool) -> list[Anchor]:
    """Returns anchors for the edits that can be found in the file as it is now."""
    places = _places(now.data, written)
    before = _earlier(tree, now, may_be_committed=bool(places)) if live else None
    if not places and before is None:
        return []
    touched = _overlapping(now, places)
    gone = []
    if before is not None:
        differing = [name for name, tokens in now.own_tokens.items() if before.own_tokens.get(name) != tokens]
        only_writes = places and all(text.strip() for text in written)
        touched = [name for name in differing if name in touched or not only_writes]
        gone = [name for name in before.spans if name not in now.spans and now.outline.is_sound]
    describer = Describer(now, redact, before)
    shallow_first = sorted(touched, key=lambda name: name.count("."))[:MOST_SYMBOLS]
    anchors = [
        describer.of_symbol(name) for name in touched if name in shallow_first and describer.may_name(name)
    ]
    removed = [Anchor(now.path, name, "unseen") for name in gone[:MOST_SYMBOLS] if describer.may_name(name)]
    return (anchors or [describer.of_file()]) + removed


def _in_text(path: str, written: list[str], redact: Redact) -> list[Anchor]:
    """Returns anchors for what the written text defines, when the checkout no longer has it, as for an old chat."""
    names: list[str] = []
    for text in written[:MOST_SYMBOLS]:
        content = Content(path, textwrap.dedent(text[:MAX_BYTES]).encode(errors="replace"))
        if content.has_grammar:
            plain = plainly_defined(content.data)  # in a fragment, a local variable looks like a constant
            defined = [name for name in content.spans if last_name(name) in plain]
            names += filter(Describer(content, redact).may_name, defined[:MOST_SYMBOLS])
    return [Anchor(path, name, "unseen") for name in list(dict.fromkeys(names))[:MOST_SYMBOLS]]


def _places(data: bytes, written: list[str]) -> list[tuple[int, int]]:
    """Finds the byte ranges of the written texts. A formatter or a later edit may have left only some lines."""
    pieces: list[bytes] = []
    for text in written[-_MOST_PIECES:]:
        whole = text.replace("\r\n", "\n").strip().encode(errors="replace")
        lines = (line.strip() for line in whole.split(b"\n"))
        pieces += [whole] if whole in data else [line for line in lines if len(line) >= _SHORTEST_LINE]
    places: list[tuple[int, int]] = []
    for piece in list(dict.fromkeys(filter(None, pieces)))[:_MOST_PIECES]:
        at = data.find(piece)
        while at >= 0 and len(places) < 5 * _MOST_PIECES:
            places.append((at, at + len(piece)))
            at = data.find(piece, at + len(piece))
    return places


def _overlapping(content: Content, places: list[tuple[int, int]]) -> list[str]:
    """Names the symbols at these places. A class counts only for text that is not wholly in one of its members."""
    names: dict[str, None] = {}
    for start, end in places:
        met = [symbol for symbol in content.outline.symbols if symbol.start < end and start < symbol.end]
        around = [symbol for symbol in met if symbol.start <= start and end <= symbol.end]
        names |= dict.fromkeys(symbol.name for symbol in met if symbol not in around[:-1])
    return list(names)


def _earlier(tree: WorkTree, now: Content, may_be_committed: bool) -> Content | None:
    """Returns the file as it was before the turn: empty for a new file, and None if that is not known."""
    if not tree.head:
        return None
    before = _version(tree, now.path, "HEAD")
    if before is None or before.tokens != now.tokens:
        return before
    if not may_be_committed:
        return None
    last = tree.git_if_any("--literal-pathspecs", "rev-list", "--max-count=1", "HEAD", "--", now.path)
    before = _version(tree, now.path, f"{last}^") if last else None
    return before if before and before.tokens != now.tokens else None


def _version(tree: WorkTree, path: str, commit: str) -> Content | None:
    """Reads the file at a commit: empty if it was not there, and None if it cannot be read."""
    size = tree.git_if_any("cat-file", "--batch-check=%(objectsize)", given=f"{commit}:{path}\n")
    if size.endswith(" missing"):
        return Content(path, b"")
    if not size.isdecimal() or int(size) > MAX_BYTES:
        return None
    try:
        return as_content(path, os.fsencode(tree.git("cat-file", "blob", f"{commit}:{path}")))
    except Unanswered:
        return None
