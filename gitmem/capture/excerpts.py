"""Choosing the part of a reply, a command or its output that is worth keeping. The text is already redacted."""

import re
from functools import cache
from typing import TYPE_CHECKING

from gitmem.failures import is_trouble
from gitmem.model import Step
from gitmem.patterns import pattern
from gitmem.text import count, one_line, shorten

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_PROSE = 20_000
SHORT_CODE_LINES = 5
_TEST_TOTALS = pattern(
    r"(?i)\b\d{1,9} (?:tests? |examples?, \d+ )?(?:passed|failed|passing|failing|failures?)|^ok\b"
)
_SHOWS_FILES = pattern(
    r"(?:^|[;&(]|\|\||sudo )\s{0,9}(?:cat|bat|head|tail|less|more|nl|sed|awk|grep|rg|ag|jq|yq|xxd|od|base64|strings"
    r"|diff|type|Get-Content|gc|git (?:--no-pager )?(?:diff|show|blame|grep|log.{0,80} -p))\b",
    re.IGNORECASE,
)


def ends(text: str, limit: int) -> str:
    """Shortens a text to its beginning and its end, which is where people say what they want."""
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]}\n\n[… {len(text) - limit:,} characters left out …]\n\n{text[-limit // 3 :]}"


def without_code(markdown: str, keep_short: bool) -> str:
    """Replaces code blocks with their size, since file contents and diffs belong in the code's own repository."""
    if "```" not in markdown and "~~~" not in markdown:
        return markdown
    lines = markdown.split("\n")
    kept: list[str] = []
    done = 0
    for token in _block_parser().parse(markdown):
        if token.type == "fence" and token.map:
            size = token.content.count("\n")
            cites_file = re.match(r"diff|patch|\d+:\d+:", token.info)
            if not keep_short or size > SHORT_CODE_LINES or len(token.content) > 600 or cites_file:
                kept += [*lines[done : token.map[0]], "```", f"[{count(size, 'line')} of code]", "```"]
                done = token.map[1]
    return "\n".join(kept + lines[done:]).strip()


def command(text: str) -> str:
    """Shortens a command, and drops a here-document, which is a file's contents."""
    first, _, rest = text.partition("\n")
    return shorten(f"{first} …" if rest and "<<" in text else text, 500)


def output(step: Step, text: str) -> str:
    """Returns the few lines of a command's output that tell how it went: errors and test totals, or else the last."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip(" \t=-_*")]
    if _SHOWS_FILES.search(step.text):
        lines = lines[-1:] if step.outcome == "failed" and is_trouble("".join(lines[-1:])) else []
    totals = [
        at for at in range(max(len(lines) - 30, 0), len(lines)) if _TEST_TOTALS.search(lines[at][:300])
    ][-2:]
    trouble = [] if step.outcome == "ok" else [at for at, line in enumerate(lines) if is_trouble(line[:300])]
    chosen = sorted({*trouble[:3], *trouble[-2:], *totals}) or range(max(len(lines) - 3, 0), len(lines))
    return "\n".join(shorten(lines[at].strip(" ="), 240) for at in chosen)


def call(text: str) -> str:
    """Shortens a tool call's input and answer to a line each."""
    given, arrow, answer = text.partition("→ ")
    return "\n".join(filter(None, [shorten(one_line(given), 200), shorten(one_line(arrow + answer), 200)]))


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "html_block", "reference", "lheading"])
