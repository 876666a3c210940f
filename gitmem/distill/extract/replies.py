"""Finds memories that take both speakers: an answer to a question, an accepted proposal, a restated correction."""

import re
from collections.abc import Iterator, Sequence

from gitmem import patterns
from gitmem.distill.extract.diagnosis import is_plain_claim
from gitmem.distill.extract.exchange import Exchange, is_discussion
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import is_lasting, names_something, names_tool
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import (
    MAX_QUOTE,
    capitalized,
    is_question,
    is_redacted,
    join,
    labelled,
    state,
    tidy,
)
from gitmem.model import Finding, Kind

_NUMBER = patterns.pattern(r"[#* ]*(\d{1,2})[.)、]")
_MOST = 4
_SHORT = 7


def answered(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield the user's short answers, each with the agent's question that gives it its meaning."""
    if not earlier or not earlier[-1].ends_asking or not exchange.user:
        return
    pairs = _numbered(exchange, earlier[-1]) or _single(exchange, earlier[-1])
    for question, answer in pairs[:_MOST]:
        if _is_about_design(question) and _is_short_answer(answer) and not earlier[-1].is_output(question):
            text = join([tidy(question.without("agent_lead").text), capitalized(state(answer, "request"))])
            if not is_redacted(text):
                yield Finding("decision", text, exchange.turn.key, "user", answer.text[:MAX_QUOTE], 0.64)


def _by_number(said: list[Sentence], message: str) -> dict[str, Sentence]:
    marked = ((_NUMBER.match(message, each.line), each) for each in reversed(said))
    return {number[1]: each for number, each in marked if number}


def _numbered(exchange: Exchange, asked: Exchange) -> list[tuple[Sentence, Sentence]]:
    answers = _by_number(exchange.user, exchange.turn.prompt)
    if not answers:
        return []
    questions = _by_number([each for each in asked.agent[-25:] if is_question(each)], asked.reply)
    pairs = [(questions[number], answers[number]) for number in sorted(answers) if number in questions]
    # A reply may hold several numbered lists, so a longer answer must show which question it is for.
    return [
        pair for pair in pairs if len(ours := terms(pair[1].text)) <= 3 or len(ours & terms(pair[0].text)) > 1
    ]


def _single(exchange: Exchange, asked: Exchange) -> list[tuple[Sentence, Sentence]]:
    answer = exchange.user[0]
    if len(exchange.user) > 3 or answer.has("assent") or answer.has("pick") or answer.opens_with("verb"):
        return []
    questions = [each for each in asked.closing[-2:] if is_question(each)]
    return [(questions[0], answer)] if len(questions) == 1 and questions[0].has("open_question") else []


def _is_about_design(question: Sentence) -> bool:
    if question.has("symptom") or question.has("small_talk") or question.has("pointing"):
        return False
    return len(question.text) < 220 and len(terms(question.text, question.language)) >= 3


def _is_short_answer(answer: Sentence) -> bool:
    if is_question(answer) or answer.has("supposing") or answer.has("chore") or answer.has("passing"):
        return False
    return len(terms(answer.text, answer.language)) <= _SHORT and not answer.has("no_answer")


def accepted(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield the option or recommendation that the agent put into words and the user took."""
    if not earlier or not 0 < len(exchange.user) <= 3:
        return
    answer, offer = exchange.user[0], earlier[-1]
    if is_question(answer) or answer.has("objection") or answer.has("negation"):
        return
    proposal = _picked(answer, offer) or (
        _recommended(offer) if _only_agrees(answer) and offer.reply_has("recommendation") else []
    )
    if not proposal or offer.is_output(proposal[0]):
        return
    first, *detail = (state(each, "agent_lead") for each in proposal)
    text = join([labelled("chosen", first, proposal[0].language), *detail])
    # A way of mending one bug is chosen in the same words as a design.
    lasts = not (offer.reports_trouble or proposal[0].part(0).has("chore")) or any(map(names_tool, proposal))
    if not is_redacted(text):
        quote, paths = answer.text[:MAX_QUOTE], exchange.edits[:5]
        yield Finding(
            "decision", text, exchange.turn.key, "user", quote, 0.72 if lasts else 0.65, paths=paths
        )


def _only_agrees(answer: Sentence) -> bool:
    agreement = answer.language.cue("agreement")
    return answer.has("assent") and len(terms(agreement.sub(" ", answer.words), answer.language)) <= 2


def _picked(answer: Sentence, offer: Exchange) -> list[Sentence]:
    pick = answer.language.cue("pick").search(answer.words)
    label: str = next(filter(None, pick.groups()), "") if pick else ""
    if not label:
        return []
    label = re.escape(answer.language.synonyms.get(label) or label)
    named = re.compile(rf"\W*(?:\w{{2,10}} ?)?(?<![a-z0-9]){label}(?: \w+)?(?: \(\w+\))?\W{{0,2}}[:：.)—–-]")
    options = [each for each in offer.agent if named.match(each.words)] or [
        each
        for each in offer.agent
        if offer.reply[each.line : each.start].strip("#* ") in (f"{label}.", f"{label})")
    ]
    if not options:
        return []
    option = options[-1]
    label_end = named.match(option.words)
    body = option.part(label_end.end()) if label_end else option
    detail = [each for each in offer.agent if each.start > option.start and each.form != "heading"][:1]
    if option.form != "heading":
        detail = [each for each in detail if each.line == option.line]
    # A numbered list may as well be of things to do next.
    is_choice = label_end or (offer.reply_has("alternatives") and not body.has("chore"))
    said = [body, *(each for each in detail if not is_question(each) and not each.introduces)]
    return said if is_choice and any(terms(each.text, each.language) for each in said) else []


def _recommended(offer: Exchange) -> list[Sentence]:
    advice = [each for each in offer.agent[-8:] if each.has("recommendation")]
    if len(advice) != 1:
        return []
    found = advice[0].language.cue("recommendation").search(advice[0].words)
    is_lead = found and advice[0].language.spaced and found.start() < 12
    body = advice[0].part(found.end()) if found and is_lead else advice[0]
    if (
        body.has("chore")
        or body.introduces
        or len(terms(body.text, body.language)) < 3 - 2 * names_tool(body)
    ):
        return []
    following = [each for each in offer.agent if each.line == body.line and each.start > body.start][:1]
    return [body, *(each for each in following if not is_question(each) and not each.has("offer"))]


def restated(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield the agent's wording of a correction, for a turn in which the user stated nothing to keep."""
    if (found := restatement(exchange)) and not is_discussion(exchange, earlier):
        sentence, confidence = found
        rest = sentence.without("agent_lead")
        kind: Kind = "preference" if rest.has("promise") or rest.has("principle") else "fact"
        quote = sentence.text[:MAX_QUOTE]
        yield Finding(kind, join([as_rule(sentence)]), exchange.turn.key, "agent", quote, confidence)


def restatement(exchange: Exchange) -> tuple[Sentence, float] | None:
    """Return the agent's sentence that repeats a correction in the user's terms, and its confidence."""
    if not exchange.user or not exchange.corrects or exchange.muses:
        return None
    weighed = ((each, _confidence(exchange, each)) for each in exchange.opening)
    return next((each for each in weighed if each[1]), None)


def as_rule(sentence: Sentence) -> str:
    """Reword the agent's promise as the rule that it amounts to."""
    return capitalized(sentence.language.rewrite("promises", state(sentence, "agent_lead")))


def _confidence(exchange: Exchange, sentence: Sentence) -> float:
    rest = sentence.without("agent_lead")
    substance = terms(rest.text, rest.language)
    shared = substance & exchange.topic
    if not shared or is_redacted(rest.text) or is_question(rest):
        return 0.0
    if sentence.has("promise"):
        return 0.0 if exchange.is_output(sentence) else 0.68
    if not is_plain_claim(rest) or rest.has("guess") or rest.has("changed") or rest.has("concession"):
        return 0.0
    # The agent agrees as warmly with a bug report, so a bare claim needs a name and the user's own words.
    specific = len(substance) >= 4 and (is_lasting(rest) or (len(shared) >= 2 and names_something(rest)))
    doubted = rest.has("trouble") or rest.has("apology") or exchange.user_says("trouble", 1)
    is_kept = rest.has("principle") or (specific and not doubted and not rest.has("one_element"))
    return 0.6 if is_kept and not exchange.is_output(sentence) else 0.0
