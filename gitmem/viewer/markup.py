"""Renders stored text as HTML. Nothing else in the viewer bypasses the templates' escaping."""

import re
from datetime import date
from difflib import SequenceMatcher
from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from gitmem.dates import local
from gitmem.search.snippets import matches, snippet
from gitmem.text import one_line, printable, shorten

EXCERPT_LENGTH, CONTEXT_LENGTH, MOST_COMPARED = 280, 130, 1500
_PIECE = re.compile(r"[A-Za-z0-9À-ӿ]+|\s+|.")
_AROUND_TEXT = {"text": "{}", "code_inline": "<code>{}</code>"}
_AROUND_TEXT |= dict.fromkeys(("fence", "code_block"), "<pre><code>{}</code></pre>")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("js-default", {"breaks": True}).disable("image")


def markdown(text: str, query: str = "") -> Markup:
    """Render Markdown without HTML or images, and highlight a query's matches. Only links to the web lead anywhere."""
    parser = _parser()
    blocks = parser.parse(printable(text))
    for token in [*blocks, *(child for block in blocks for child in block.children or [])]:
        target = str(token.attrs.get("href", ""))
        token.attrs = {name: value for name, value in token.attrs.items() if name == "start"}
        if re.match("(?i)https?://", target):
            token.attrs = {"href": target, "title": target, "rel": "noreferrer noopener", "target": "_blank"}
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"  # beneath the page's own
        if query and token.type in _AROUND_TEXT:
            token.type, token.content = (
                "html_inline",
                _AROUND_TEXT[token.type].format(marked(token.content, query)),
            )
    return Markup(parser.renderer.render(blocks, parser.options, {}))


def statement(text: str) -> Markup:
    """Render a memory's text as it was written, but with `code` set as code."""
    parts = re.split(r"(?<!`)`([^`\n]+)`(?!`)", printable(text))
    return Markup().join(_tagged("code", part) if at % 2 else part for at, part in enumerate(parts))


def excerpt(text: str, query: str, kind: str) -> Markup:
    """Render the part of a hit that best matches a query."""
    return marked(snippet(printable(text), query, EXCERPT_LENGTH, kind), query)


def around(quote: str, passage: str) -> Markup:
    """Render a quote, highlighted, between the words that came just before and after it."""
    quote = one_line(printable(quote))
    before, found, after = one_line(printable(passage)).partition(quote)
    if not found or not (before + after).strip(" .!?"):
        return statement(shorten(quote, 2 * EXCERPT_LENGTH))
    lead, rest = shorten(before[::-1], CONTEXT_LENGTH)[::-1], shorten(after, CONTEXT_LENGTH)
    return Markup().join([lead, _tagged("mark", shorten(quote, 2 * EXCERPT_LENGTH)), rest])


def marked(text: str, query: str) -> Markup:
    """Render plain text, with a query's matches highlighted."""
    shown, done, parts = printable(text), 0, []
    for start, end, _ in matches(shown, query):
        parts += [shown[done:start], _tagged("mark", shown[start:end])]
        done = end
    return Markup().join([*parts, shown[done:]])


def reworded(after: str, before: str) -> tuple[Markup, Markup]:
    """Render the old wording with its deletions highlighted, and the new one with its insertions."""
    old, new = (_PIECE.findall(printable(text)) for text in (before, after))
    if max(len(old), len(new)) > MOST_COMPARED:
        return escape("".join(old)), escape("".join(new))
    was, now = Markup(), Markup()
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(
        str.isspace, old, new
    ).get_opcodes():
        went, came = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        was += went if change == "equal" else _tagged("del", went)
        now += came if change == "equal" else _tagged("ins", came)
    return was, now


def time(stored: str) -> Markup:
    """Render a stored time in this machine's zone. The page's script then puts it in the browser's."""
    try:
        is_this_year = local(stored, "%Y") == str(date.today().year)
        shown = local(stored, "%d %b, %H:%M" if is_this_year else "%d %b %Y, %H:%M").lstrip("0")
    except (ValueError, OverflowError):  # written by hand
        return escape(printable(stored))
    return Markup('<time datetime="{}">{}</time>').format(stored, shown) if shown else Markup()


def _tagged(tag: str, text: str) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(tag, text) if text else Markup()
