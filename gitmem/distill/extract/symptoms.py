"""The problem that a lesson is about, in words by which it will be recognised next time."""

import re
from collections.abc import Sequence

from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.language import detect, lower
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import is_question, is_redacted, join, state
from gitmem.text import one_line, shorten

_INSTRUCTING = ("standing", "remember", "notice", "rule", "decided", "prohibition", "everywhere", "choice")


def symptom(exchange: Exchange, earlier: Sequence[Exchange]) -> str:
    """As the user put it or pasted it, looking back past "still broken"."""
    for each in [exchange, *reversed(earlier[-3:])]:
        for sentence in each.user[:4]:
            rest = sentence.without("lead").without("request").without("repair").without("seeing")
            if sentence.has("symptom") and not sentence.has("persists") and _is_telling(rest):
                return join([state(rest)])
        if error := quotable(each.error):
            return f"`{error}`{'.' if not each.user or each.user[0].language.spaced else '。'}"
        if not each.user_says("persists"):
            break
    return ""


def quotable(output: str, limit: int = 100) -> str:
    """A line of output, unless it instructs: a tool must not get a rule into memory as a quotation."""
    text = one_line(output[:300].replace("`", "'"))
    lowered = lower(text)
    language = detect(lowered)
    clauses = re.split(r"[:.;!] ", lowered)
    instructs = any(language.cue(cue).search(clause) for clause in clauses for cue in _INSTRUCTING)
    return "" if instructs or is_redacted(text) else shorten(text, limit)


def _is_telling(said: Sentence) -> bool:
    if len(said.text) > 140 or is_redacted(said.text) or is_question(said) or said.opens_with("verb"):
        return False
    if (
        said.has("pointing")
        or said.has("chore")
        or said.has("first_person")
        or said.has("people")
        or said.introduces
    ):
        return False
    return len(terms(said.language.cue("vague").sub("", said.text.lower()), said.language)) >= 2
