"""Markdown as the statements that it makes: bullets, paragraphs, table rows and short blocks of commands."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from gitmem.errors import FormatError
from gitmem.peers import reading
from gitmem.redact import MASK, Redactor
from gitmem.text import one_line, printable

MAX_MB = 1
MOST_ITEMS = 2000
MOST_CODE_LINES = 12
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_UPDATED = re.compile(r"(?im)^[_* ]{0,4}last updated:[_* ]{0,4}(\d[\dT:-]+)")
# These say what sort of thing follows. Any other heading may narrow or negate it, and is kept with it.
_GENERAL_HEADING = re.compile(
    r"(?i)(?:(?:key|important|general|project|user|my|coding|code|other|known) ){0,2}"
    r"(?:rule|convention|preference|decision|note|fact|lesson|learning|guideline|instruction|memory|memorie"
    r"|style|workflow|overview|summary|context|architecture|pattern|gotcha|about|me|tool|tooling|git|package"
    r"|secret|communication|documentation|test|testing|next step|open thread|getting started)s?(?: learned)?"
)


@dataclass
class Item:
    text: str
    section: str = ""  # its `##` heading
    heading: str = ""  # the nearest, unless that is the file's title
    mark: str = ""  # its bullet, `|` in a table, or empty in a paragraph

    @property
    def alone(self) -> str:
        """So that it makes sense without the page."""
        is_general = not self.heading or _GENERAL_HEADING.fullmatch(self.heading)
        return self.text if is_general else f"{self.heading}: {self.text}"


def redacted_text(file: Path, redactor: Redactor) -> str:
    """Whole, before it is taken apart: a key or a private block spans lines."""
    return redactor.scrub(printable(reading.text_of(file, MAX_MB)).replace("[REDACTED-SECRET]", MASK))


def date_of(file: Path, text: str) -> str:
    stated = _UPDATED.search(text[:2000])
    return (stated and reading.time_in(stated[1])) or reading.time_of(file)


def items(text: str) -> list[Item]:
    outline = _Outline()
    tokens = _PARSER.parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "inline" and before:
            outline.add_text(before.type, before.tag, token.content)
        elif token.type in ("fence", "code_block"):
            outline.add_code(token.content)
        else:
            outline.follow(token.type, token.markup)
        if len(outline.found) > MOST_ITEMS:
            raise FormatError(f"it has more than {MOST_ITEMS:,} statements")
    return [item for item in outline.found if re.search(r"\w", item.text) and not item.text.endswith(":")]


class _Outline:
    def __init__(self) -> None:
        self.found: list[Item] = []
        self._section = self._heading = ""
        self._bullets: list[tuple[str, Item | None]] = []  # those that are open, outermost first
        self._lead = ""  # a paragraph that ends in a colon, and so opens what follows
        self._columns: list[str] = []
        self._cells: list[str] = []

    def follow(self, token: str, markup: str) -> None:
        if token == "list_item_open":
            self._bullets.append((markup, None))
        elif token == "list_item_close":
            self._bullets.pop()
        elif token == "table_open":
            self._columns = []
        elif token == "tr_close" and self._cells:
            named = (
                f"{name}: {cell}" for name, cell in zip(self._columns, self._cells, strict=False) if cell
            )
            self._add("; ".join(named), "|")
            self._cells = []

    def add_text(self, within: str, tag: str, content: str) -> None:
        text = re.sub(r"(?<![\w/*`])\*\*(?=\w)([^*`]{1,200})\*\*", r"\1", one_line(content))
        if within == "heading_open":
            is_title = tag == "h1" and not self.found and not self._heading
            self._heading, self._lead = "" if is_title else text.strip(":*_ ")[:100], ""
            self._section = self._heading if tag in ("h1", "h2") else self._section
        elif within in ("th_open", "td_open"):
            (self._columns if within == "th_open" else self._cells).append(text)
        elif not self._bullets:
            self._lead = ""
            self._add(text, "")
            self._lead = text[-200:] if text.endswith(":") else ""
        elif item := self._bullets[-1][1]:
            item.text += f" {text}"
        else:
            mark = self._bullets[-1][0]
            self._bullets[-1] = (mark, self._add(text, mark))

    def add_code(self, code: str) -> None:
        lines = [one_line(line) for line in code.split("\n") if line.strip()]
        if not 0 < len(lines) <= MOST_CODE_LINES:
            return
        text = "; ".join(f"`{line}`" for line in lines)
        if self._bullets and (item := self._bullets[-1][1]):
            item.text += f" {text}"
        else:
            self._add(text, "`")

    def _add(self, text: str, mark: str) -> Item:
        parent = next((item.text for _, item in reversed(self._bullets) if item), "")
        lead = (parent if parent.endswith(":") or len(parent) < 60 else "") if parent else self._lead
        self.found.append(
            Item(f"{lead.rstrip(':.')}: {text}" if lead else text, self._section, self._heading, mark)
        )
        return self.found[-1]
