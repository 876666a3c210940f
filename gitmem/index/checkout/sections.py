"""Turns a doc into items: it is redacted whole, and then cut at its headings."""

import re
from collections import Counter
from collections.abc import Iterator

from markdown_it import MarkdownIt

from gitmem.index.checkout.doc_files import MARKDOWN, is_decision_record, is_loaded_by_editor
from gitmem.index.items import Item, cited, pieces
from gitmem.redact import Redactor
from gitmem.text import decode, one_line, printable, shorten, without_team_block

MOST_PASSAGES = 300  # of one file
_PARSER = MarkdownIt("commonmark").disable("inline")
_FRONT_MATTER = re.compile(r"---\n(?:[\w-]+:.*\n)(?:.*\n){0,60}?---\n")
_GENERATED = re.compile(
    r"(?im)^\W*(?:(?:this (?:file|page|document) (?:is|was|has been)|code) )?"
    r"(?:auto(?:matically)?[- ]?generated\b|generated (?:by|from|with|automatically)\b|do not edit\b)|@generated"
)
_TABLE_OF_CONTENTS = re.compile(r"(?i)doctoc|\btoc\b|table of contents|all-contributors")
_OBSOLETE = re.compile(
    r"(?im)^[\W_]{0,8}status[\W_]{1,12}(superseded|deprecated|rejected|withdrawn|obsolete)"
)
_LINK = re.compile(r"(!?)\[([^\[\]\n]{0,200})\]\([^()\s]{0,500}\)")
_DECIDING = re.compile(r"(?i)(?:the )?(?:decision(?! drivers)|outcome|resolution)\b")


def of_doc(path: str, data: bytes) -> list[Item]:
    """Return a doc's items. One that says it is generated, or has a secret in its path, has none."""
    text = without_team_block(_decoded(data))
    opening = [line for line in text[:600].split("\n")[:8] if not _TABLE_OF_CONTENTS.search(line)]
    redactor = Redactor(path)
    if _GENERATED.search("\n".join(opening)) or redactor.scrub(path) != path:
        return []
    text = redactor.scrub(text)
    obsolete = _OBSOLETE.search(text[:1500]) if is_decision_record(path) else None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
    items: list[Item] = []
    for fragment, trail, body in _sections(text if path.lower().endswith(MARKDOWN) else _as_markdown(text)):
        # The section's heading or its parent's may be "Decision". As the doc's title, that says nothing.
        headings = trail[1:] if len(trail) == 2 else trail[-2:]
        decides = is_decision_record(path) and any(map(_DECIDING.match, headings))
        role = "editor" if is_loaded_by_editor(path) else "decision" if decides else ""
        citation = f"{path}#{fragment}" if fragment else path
        for piece in pieces(body):
            item = cited("doc", citation, f"{' > '.join(trail)}\n{piece}".strip(), len(items))
            items.append(item._replace(paths=path, by=role, evidence=obsolete[1].lower() if obsolete else ""))
    return items[:MOST_PASSAGES]


def _decoded(data: bytes) -> str:
    text = decode(data)
    return "" if "\0" in text else printable(text)


def _as_markdown(text: str) -> str:
    """Rewrite the headings of reStructuredText and AsciiDoc as Markdown, and the former's links as their text."""
    text = re.sub(r"`([^`<>\n]{1,200}) <[^`<>\s]{1,500}>`__?", r"\1", text)
    text = re.sub(r"(?m)^([~^\"*+#])\1{2,}$", "---", text)
    return re.sub(r"(?m)^(={1,6}) (?=\S)", lambda match: "#" * len(match[1]) + " ", text)


def _sections(text: str) -> Iterator[tuple[str, list[str], str]]:
    """Yield each section's URL fragment, the headings down to its own, and its text without HTML comments."""
    lines, tokens = text.split("\n"), _PARSER.parse(text)
    trail: dict[int, str] = {}
    used: Counter[str] = Counter()
    fragment, start = "", 0
    for at, token in enumerate(tokens):
        if token.map and token.type == "html_block" and token.content.rstrip().endswith("-->"):
            lines[token.map[0] : token.map[1]] = [""] * (token.map[1] - token.map[0])
        elif token.map and token.type == "heading_open" and token.level == 0:
            yield fragment, list(trail.values()), _without_links("\n".join(lines[start : token.map[0]]))
            level, title = int(token.tag[1]), shorten(one_line(_without_links(tokens[at + 1].content)), 100)
            trail = {depth: above for depth, above in trail.items() if depth < level} | {level: title}
            name = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            fragment, start = f"{name}-{used[name]}" if used[name] else name, token.map[1]
            used[name] += 1
    yield fragment, list(trail.values()), _without_links("\n".join(lines[start:]))


def _without_links(text: str) -> str:
    """Replace links by their text, and remove images."""
    for _ in range(2):  # a badge is an image inside a link
        text = _LINK.sub(lambda link: "" if link[1] else link[2], text)
    return text.strip()
