"""Choosing the code that a memory is about. One that is about no code in particular gets no anchor."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from gitmem.code import outline
from gitmem.code.content import is_distinctive, last_name
from gitmem.code.describe import Describer
from gitmem.code.work_tree import Unanswered, WorkTree
from gitmem.model import Finding, Turn
from gitmem.patterns import pattern
from gitmem.redact import redact
from gitmem.store.anchors import Anchor, anchors_in
from gitmem.terms import terms
from gitmem.text import words

MOST_ANCHORS = 8
_MOST_DEFINITIONS = 3
_MOST_MENTIONS = 200
_QUICK_TO_SEARCH = 5000  # files
_TRUNKS = ("main", "master", "trunk", "develop", "")
_REJECTED = pattern(
    r"(?i)\b(?:instead of|rather than|in place of|not|never|unlike|avoid|without|don['’]t)\b.*?(?=[,;:]|\. |$)"
)
_GENERAL = pattern(
    r"(?i)\b(?:always|never|all|any|every\w*|from now on|going forward"
    r"|(?:project|repo)-wide|in this (?:project|repo))\b"
)
_FILE = pattern(r"(?<![\w/:.-])(?:[\w.@-]+/)*[\w.-]*\w\.[A-Za-z]\w{0,9}\b|\b(?:Dockerfile|Makefile)\b")
_NAME = pattern(r"(`?)([A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*)([`(]?)")
# Tests and docs, which change along with the code that a memory is really about.
_SIDE_FILE = pattern(r"(?i)(?:^|/)(?:tests?|specs?|__tests__|docs?)/|(?:^|/)test_|[._](?:test|spec)\.|\.md$")
# The names of files that say nothing of their subject.
_ANY_PROJECTS = pattern(
    r"(?i)index|main|app|api|core|base|lib|mod|common|server|client|config|settings|setup|build|data|code|cli"
    r"|(?:util|helper|type|model|constant|script|route|view|page|project)s?"
)


def for_finding(
    finding: Finding, turns: Sequence[Turn], tree: WorkTree | None, thorough: bool = True
) -> list[Anchor]:
    """Returns the anchors for a memory that was distilled from the last of `turns`.

    They are taken from the code that those turns changed. The checkout is searched only if none of that fits.
    """
    kind, text = finding.kind, finding.text
    if kind == "preference" or finding.evidence == "failed":
        return []
    seen = {a[:2]: a for turn in turns for a in anchors_in(turn) if a.state != "unseen"}
    own = [anchor for anchor in anchors_in(turns[-1]) if anchor.state != "unseen"]
    main = [anchor for anchor in own if not _SIDE_FILE.search(anchor.path)] or own
    # In order of preference: a symbol that it names, a file that it names, and what the turn itself changed.
    files, names = _named_in(text)
    # The files that it is for count as named. A folder, or a file that is yet to be made, ties it to nothing.
    given = _resolved(list(finding.paths), tree) if tree and finding.is_for_paths else []
    given = given if len(given) == len(finding.paths) else []
    files += given
    anchors = [anchor for anchor in seen.values() if any(_is_called(anchor.symbol, name) for name in names)]
    anchors = [anchor for anchor in anchors if anchor.state == "new"] or anchors
    anchors = anchors or [
        a for a in seen.values() if any(_is_at(a.path, file) for file in files) and a in own
    ]
    if kind == "lesson":
        anchors = anchors or main
    elif not anchors and not _GENERAL.search(text):
        anchors = [anchor for anchor in main if anchor.state == "new" and _spells_out(text, anchor.symbol)]
    if kind != "lesson" and turns[-1].branch in _TRUNKS:  # it holds even if this attempt at it is discarded
        anchors = [anchor._replace(added="", removed="") for anchor in anchors]
    if not (anchors or files or names or _GENERAL.search(text)):
        edited = dict.fromkeys(step.text for step in turns[-1].steps if step.kind == "edit")
        anchors = [Anchor(path, state="about") for path in edited if _is_subject(path, text)]
    if not anchors and tree:
        anchors = for_statement(text, given, tree, thorough)
    return sorted(anchors, key=lambda anchor: anchor.state != "new")[:MOST_ANCHORS]


def for_statement(text: str, given: Sequence[str], tree: WorkTree, thorough: bool = True) -> list[Anchor]:
    """Returns anchors for the files `given`, or else those that the text names, and for the symbols it names.

    Unless `thorough`, a large checkout is not searched, since an import would do so for every memory.
    """
    files, names = _named_in(text)
    with suppress(Unanswered):
        paths = tree.not_ignored(given or _resolved(files, tree))
        if given and len(paths) < len(set(given)):  # part of what it is about cannot be judged
            return []
        anchors = _symbols_in(paths, names, tree)
        if not paths and names and (thorough or len(tree.files) <= _QUICK_TO_SEARCH):
            anchors = _defined_somewhere(names, tree)
        without_symbol = [path for path in paths if all(anchor.path != path for anchor in anchors)]
        anchors += [_of_file(path, tree) for path in without_symbol[:MOST_ANCHORS] if given or not anchors]
        return [anchor for anchor in anchors if redact(anchor.path) == anchor.path][:MOST_ANCHORS]
    return []


def look_ahead(findings: Sequence[Finding], tree: WorkTree) -> None:
    """Searches the checkout once for all that a long chat's findings name, instead of once for each."""
    names = {
        last_name(name)
        for found in findings
        if found.kind != "preference"
        for name in _named_in(found.text)[1]
    }
    with suppress(Unanswered):
        if len(names) > 2 * MOST_ANCHORS and len(tree.files) <= _QUICK_TO_SEARCH:
            tree.sources_mentioning(names)


def _named_in(text: str) -> tuple[list[str], list[str]]:
    """Returns the files and the symbols that a text seems to name, apart from those that it rejects."""
    text = _REJECTED.sub(" ", text)
    files = [file.removeprefix("./") for file in _FILE.findall(text)]
    names = [
        re.sub("::|#", ".", name)
        for opening, name, closing in _NAME.findall(re.sub(r"\S*/\S*", " ", text))
        if (closing == "(" or (opening and closing) or is_distinctive(name)) and len(last_name(name)) > 2
        if outline.suffix_of(name)
        not in (*outline.GRAMMARS, *outline.PROSE, ".json", ".toml", ".yaml", ".yml")
    ]
    return list(dict.fromkeys(files)), list(dict.fromkeys(names))[: 2 * MOST_ANCHORS]


def _is_called(symbol: str, name: str) -> bool:
    """Whether a statement may mean this symbol by `name`. It may leave out the class, or put a module in front."""
    return bool(symbol) and (
        f".{symbol}".endswith(f".{name}") or (name.endswith(f".{symbol}") and is_distinctive(symbol))
    )


def _is_at(path: str, file: str) -> bool:
    return f"/{path}".endswith(f"/{file}")


def _spells_out(text: str, symbol: str) -> bool:
    """Whether the text has every word of the symbol, as "retry failed webhooks" has for `retry_webhook`."""
    parts = words(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", last_name(symbol)))
    said = words(text)
    return len(parts) > 1 and all(
        any(
            word == part or (len(part) > 3 and word.startswith(part[: max(4, len(part) - 2)]))
            for word in said
        )
        for part in parts
    )


def _is_subject(path: str, text: str) -> bool:
    """Whether a source file is named after what the text is about, as refunds.py is for "refunds round down"."""
    stem = posixpath.basename(path).partition(".")[0]
    parts = terms(re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_-]", " ", stem))
    is_source = outline.suffix_of(path) in outline.GRAMMARS and not _SIDE_FILE.search(path)
    return is_source and not _ANY_PROJECTS.fullmatch(stem) and bool(parts) and set(parts) <= set(terms(text))


def _resolved(files: list[str], tree: WorkTree) -> list[str]:
    """Finds the files in the checkout. A bare name counts if one file alone has it."""
    found = []
    for file in files:
        if tree.has_file(file):
            found.append(file)
        else:
            ending = f"/{file}"
            matches = [path for path in tree.files if path.endswith(ending)]
            found += matches if len(matches) == 1 else []
    return list(dict.fromkeys(found))


def _symbols_in(paths: Iterable[str], names: list[str], tree: WorkTree) -> list[Anchor]:
    anchors = []
    for content in filter(None, map(tree.content, paths if names else ())):
        describer = Describer(content, redact)
        called = [symbol for symbol in content.spans if any(_is_called(symbol, name) for name in names)]
        anchors += [describer.of_symbol(name) for name in called[:MOST_ANCHORS] if describer.may_name(name)]
    return anchors


def _defined_somewhere(names: list[str], tree: WorkTree) -> list[Anchor]:
    """Searches the checkout for definitions. A name that many files define is too vague, as is a plain variable."""
    mentions = tree.sources_mentioning({last_name(name) for name in names})
    anchors = []
    for name in names:
        paths = sorted(mentions[last_name(name)])
        contents = filter(None, map(tree.content, paths if len(paths) <= _MOST_MENTIONS else ()))
        defining = [
            content.path
            for content in contents
            if is_distinctive(name) or name in outline.plainly_defined(content.data)
            if any(_is_called(symbol, name) for symbol in content.spans)
        ]
        anchors += _symbols_in(defining, [name], tree) if len(defining) <= _MOST_DEFINITIONS else []
    return anchors


def _of_file(path: str, tree: WorkTree) -> Anchor:
    content = tree.content(path)
    return Describer(content, redact).of_file() if content else Anchor(path)
