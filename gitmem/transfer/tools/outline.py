"""Splits Markdown into the statements that it makes: bullets, paragraphs, table rows and short code blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from gitmem.errors import FormatError
from gitmem.redact import MASK, Redactor
from gitmem.text import one_line, printable, shorten, without_team_block
from gitmem.transfer.tools import lead_ins, source_files

MAX_MB = 1
MOST_ITEMS = 2000
MOST_CODE_LINES = 12
_MOST_REPEATED = 1000  # characters of a heading or a lead-in, in each item under it
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_UPDATED = re.compile(r"(?im)^[_* ]{0,4}last updated:[_* ]{0,4}(\d[\dT:-]+)")
# These say what sort of thing follows. Any other heading may narrow or negate it, and is kept with it.
_GENERAL_HEADING = re.compile(
    r"(?i)(?:(?:key|important|general|project|user|my|coding|code|other|known) ){0,2}"
    r"(?:rule|convention|preference|decision|note|fact|lesson|learning|guideline|instruction|memory|memorie"
    r"|style|workflow|overview|summary|context|architecture|pattern|gotcha|about|me|tool|tooling|git|package"
    r"|secret|communication|documentation|test|testing|next step|open thread|getting started)s?(?: learned)?"
)
_CONTENTS = re.compile(
    r"(?i)\W*(?:(?:table of )?contents?|toc|index|inhalt\w*|sommaire|table des matières|[íi]ndice|sumário"
    r"|содержание|оглавление|目录|目次)\W*"
)
# A line that opens with a link into the page, or has nothing but links to other pages.
_NAVIGATION = re.compile(
    r"(?i)[\W\d]{0,12}?\[[^\]]*\]\(#|(?:[^\w\[]{0,5}\[[^\[\]]*\]\([^():]*\))++\W*$|\W+toc\W+$"
)
_STRUCK_OUT = re.compile(r"~~[^~]+~~\W*")
_INCLUSION = re.compile(r"@\S+(?: @\S+)*")
_EMPHASIZED = re.compile(r"\W{0,4}?(\*{1,3}|_{1,3})([^*_]+)\1\W{0,3}")
_HTML_HEADING = re.compile(r"(?is)<(summary|h[1-6]|b|strong)\b[^<>]*>(.{1,300}?)</\1>")
# Below Markdown's six levels: a lead-in that opens other lead-ins, and a bold line.
_OUTER, _BOLD = 7, 8


@dataclass
class Block:
    """One statement, with the headings and the lead-in that it needs to keep its meaning."""

    text: str
    section: str = ""  # its `##` heading
    heading: str = ""  # the nearest, unless that is the file's title
    marker: str = ""  # its bullet, `|` in a table, or empty in a paragraph

    above: tuple[str, ...] = ()  # the headings over it that may narrow or negate it, outermost first
    lead: str = ""  # the part of its text that a lead-in gave it
    doubtful: bool = False  # what governs it may not be in its text

    @property
    def own(self) -> str:
        """Its text without the lead-in."""
        return self.text.removeprefix(self.lead).strip()

    @property
    def alone(self) -> str:
        """Its text with the headings above it, so that it makes sense without the page."""
        return ": ".join([*self.above, self.text])


def redacted_text(file: Path, redactor: Redactor) -> str:
    """Reads a file and redacts it whole, before it is split: a key or a private block may span lines."""
    text = without_team_block(printable(source_files.text_of(file, MAX_MB)))
    return redactor.scrub(text.replace("[REDACTED-SECRET]", MASK))


def date_of(file: Path, text: str) -> str:
    """Returns the date in a file's "Last updated" line, or else the time when it was written."""
    stated = _UPDATED.search(text[:2000])
    return (stated and source_files.time_in(stated[1])) or source_files.time_of(file)


def items(text: str, title: str = "") -> list[Block]:
    """Returns a text's statements. `title` is the file's name or title, which may ban all that is in it."""
    outline = _Outline(title)
    tokens = _PARSER.parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "inline" and before:
            outline.add_text(before.type, before.tag, token.content)
        elif token.type in ("fence", "code_block"):
            outline.add_code(token.content)
        elif token.type == "html_block":
            outline.add_html(token.content)
        else:
            outline.follow(token.type, token.markup)
        if len(outline.found) > MOST_ITEMS:
            raise FormatError(f"it has more than {MOST_ITEMS:,} statements")
    return outline.statements()


@dataclass
class _Bullet:
    """A list item that is still open."""

    marker: str
    item: Block | None = None
    has_children: bool = False


class _Outline:
    """Follows the parser's tokens, and keeps track of which headings and lead-ins govern the current line.

    A block that turns out to be only a heading or a lead-in has its text emptied, and is dropped at the end.
    """

    def __init__(self, title: str) -> None:
        self.found: list[Block] = []
        self._section = self._heading = ""
        self._above = {0: title} if lead_ins.is_ban(title) else {}  # by level
        self._titles: set[str] = set()
        self._bullets: list[_Bullet] = []  # those that are open, outermost first
        # For each open list, a bullet such as "Never:" that governs those after it.
        self._labels: list[str] = []
        self._paragraph: Block | None = None  # the last one, while nothing has followed it
        self._bold_line: Block | None = None
        self._lead = ""
        self._governed: list[Block] = []  # the bullets, rows and code since the last paragraph or heading
        self._columns: list[str] = []
        self._cells: list[str] = []

    def statements(self) -> list[Block]:
        return [item for item in self.found if self._is_statement(item)]

    def follow(self, token: str, markup: str) -> None:
        """Notes a token that opens or closes a list, a list item, a table or a row."""
        if token.endswith("_list_open"):
            self._labels.append("")
        elif token.endswith("_list_close"):
            self._labels.pop()
        elif token == "list_item_open":
            self._bullets.append(_Bullet(markup))
        elif token == "list_item_close":
            self._close(self._bullets.pop())
        elif token == "table_open":
            self._columns = []
        elif token == "tr_close" and self._cells:
            named = (
                f"{name}: {cell}" for name, cell in zip(self._columns, self._cells, strict=False) if cell
            )
            self._add_governed("; ".join(named), "|")
            self._cells = []

    def add_text(self, within: str, tag: str, content: str) -> None:
        text = re.sub(r"(?<![\w/*`])\*\*(?=\w)([^*`]{1,200})\*\*", r"\1", one_line(content))
        emphasized = _EMPHASIZED.fullmatch(one_line(content))
        if within == "heading_open":
            self._add_heading(int(tag[1]), text)
        elif within in ("th_open", "td_open"):
            (self._columns if within == "th_open" else self._cells).append(text)
        elif not self._bullets:
            if not (_UPDATED.match(text) or _NAVIGATION.match(text) or _INCLUSION.fullmatch(text)):
                self._add_paragraph(text.strip("*_") if emphasized else text, bool(emphasized))
        elif item := self._bullets[-1].item:
            item.text += f" {text}"
        else:
            self._bullets[-1].item = self._add_governed(text, self._bullets[-1].marker)

    def add_code(self, code: str) -> None:
        lines = [one_line(line) for line in code.split("\n") if line.strip()]
        if not 0 < len(lines) <= MOST_CODE_LINES:
            return
        text = "; ".join(f"`{line}`" for line in lines)
        if self._bullets and (item := self._bullets[-1].item):
            item.text += f" {text}"
        else:
            self._add_governed(text, "`")

    def add_html(self, html: str) -> None:
        if "</details>" in html:
            self._open(_OUTER, "")
        if not html.startswith("<!--") and (heading := _HTML_HEADING.search(html)):
            self._open(_OUTER, one_line(re.sub(r"<[^<>]*>", "", heading[2])))

    def _add_heading(self, level: int, text: str) -> None:
        is_title = level == 1 and not self.found and not self._titles
        self._heading = "" if is_title else text.strip(":*_ ")
        self._section = self._heading if level <= 2 else self._section
        self._titles.add(text.casefold())
        self._open(level, text if lead_ins.is_ban(text) else self._heading)

    def _open(self, level: int, text: str) -> None:
        """Starts a section at a level, which ends those at that level and below. Empty text only ends them."""
        self._above = {at: above for at, above in self._above.items() if at < level}
        self._above[level] = shorten(text.strip(":：.*_ "), _MOST_REPEATED)
        self._lead, self._paragraph, self._governed = "", None, []

    def _add_paragraph(self, text: str, emphasized: bool) -> None:
        """Adds a paragraph, which the next block may show to be a heading or a lead-in."""
        if lead_ins.bans_what_came_before(text):
            for item in self._governed:
                item.doubtful |= not lead_ins.is_ban(item.alone)
        is_bold_line = emphasized and len(text.split()) <= 6 and not text.endswith((".", "!"))
        opens = is_bold_line or lead_ins.is_label(text)
        waiting = self._paragraph  # with nothing under it so far
        if waiting and waiting is self._bold_line:
            self._use_bold_line(_OUTER if is_bold_line else _BOLD)
        elif waiting and lead_ins.is_label(waiting.own):  # it opens paragraphs, or other lead-ins
            self._open(_OUTER, _joined(self._above.get(_BOLD, ""), waiting.text))
            waiting.text = ""
        if opens and lead_ins.turns_around(text):
            self._open(_OUTER, "")
        goes_on = opens and lead_ins.continues(text) and lead_ins.is_ban(self._lead)
        earlier, self._lead, self._governed = self._lead if goes_on else "", "", []
        if is_bold_line:
            self._open(_BOLD, "")
        self._paragraph = self._add(earlier, text, "")
        self._bold_line = self._paragraph if is_bold_line else None

    def _use_bold_line(self, level: int) -> None:
        """Turns the last bold line into a heading, since something follows it."""
        if self._bold_line:
            self._open(level, self._bold_line.text)
            self._bold_line.text = ""

    def _add_governed(self, text: str, marker: str) -> Block:
        """Adds a bullet, a row or code, prefixed with the lead-in or the parent bullet that governs it."""
        if self._paragraph and self._paragraph is self._bold_line:
            self._use_bold_line(_BOLD)
        elif paragraph := self._paragraph:
            opening, self._lead = lead_ins.governing_part(paragraph.text)
            # A longer lead-in makes its items doubtful, so it stays a statement of its own.
            if len(self._lead) <= lead_ins.LONGEST:
                paragraph.text = opening
            self._paragraph = None
        lead = self._lead
        for bullet, label in zip(self._bullets, self._labels, strict=True):
            # "Name:" before "Role: admin" is an empty field of a form, and governs nothing.
            if lead_ins.is_ban(label[:_MOST_REPEATED]) or ":" not in text:
                lead = _joined(lead, label)
            if parent := bullet.item:
                bullet.has_children = True
                if len(parent.own) < 60 or lead_ins.may_govern(parent.own[:_MOST_REPEATED]):
                    lead = parent.text
        self._governed.append(self._add(lead, text, marker))
        return self._governed[-1]

    def _close(self, bullet: _Bullet) -> None:
        if bullet.item and lead_ins.is_label(own := bullet.item.own):
            self._labels[-1] = "" if bullet.has_children else own
            bullet.item.text = ""
        elif bullet.item and bullet.has_children and bullet.item.own.isalpha() and bullet.item.own.isascii():
            bullet.item.text = ""  # one word, such as "Database", only groups its children, which repeat it

    def _add(self, lead: str, text: str, marker: str) -> Block:
        lead = shorten(lead, _MOST_REPEATED)
        above = tuple(each for each in self._above.values() if each and not _GENERAL_HEADING.fullmatch(each))
        item = Block(
            _joined(lead, text), self._section, self._heading, marker, above, _joined(lead, " ").rstrip()
        )
        item.doubtful = len(item.alone) - len(text) > lead_ins.LONGEST
        self.found.append(item)
        return item

    def _is_statement(self, item: Block) -> bool:
        own = item.own
        if not re.search(r"\w", own) or own.endswith((":", "：")) or _STRUCK_OUT.fullmatch(own):
            return False
        is_listed = item.marker not in ("", "`")
        if is_listed and any(map(_CONTENTS.fullmatch, [*item.above, item.lead])):
            return False
        names_a_heading = is_listed and own.casefold() in self._titles and not lead_ins.is_ban(item.alone)
        return not (names_a_heading or _NAVIGATION.match(own))


def _joined(lead: str, text: str) -> str:
    return ": ".join(filter(None, [lead.rstrip(":：.。 "), text]))
