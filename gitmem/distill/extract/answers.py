"""Short answers, kept with the questions that give them their meaning."""

from collections.abc import Iterator, Sequence

from gitmem import patterns
from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import MAX_QUOTE, capitalized, is_question, is_redacted, join, state, tidy
from gitmem.model import Finding

_NUMBER = patterns.pattern(r"[#* ]*(\d{1,2})[.)、]")
_MOST = 4
_SHORT = 7


def answered(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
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
