"""Writes a chat's title, summary and next step from its first and last turns."""

from collections.abc import Iterator, Sequence

from gitmem.distill.extract.diagnosis import is_plain_claim
from gitmem.distill.extract.evidence import outcome, still_failing
from gitmem.distill.extract.exchange import REACH, Exchange, exchanges
from gitmem.distill.extract.next_step import asks_for_work, next_step, own_prose, request, todos
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.trust import is_rule, stands_alone
from gitmem.distill.extract.wording import account, capitalized, is_prose, is_redacted, plan, state
from gitmem.model import BLOCKED, DONE, MAX_STATEMENT, Summary, Turn
from gitmem.text import overlaps, shorten

_TITLE, _PART = 80, 140


def summarize(turns: Sequence[Turn]) -> Summary:
    """Sum a chat up as what was first asked, what was last done, and what stands in the way."""
    first, last = exchanges(turns[:REACH]), exchanges(turns[-2 * REACH :])
    subject = next(filter(None, map(_subject, first[:2])), "")
    asked = next(filter(None, map(request, first)), "") or subject or _fallback(first)
    step = next_step(last, turns, subject)
    done = "; ".join(todos(turns)[0][-3:]) or _result(last)
    blocked = _obstacle(last[-1]) if step else ""
    parts = [(DONE, done), (BLOCKED, blocked)]
    progress = [
        f"{label}{shorten(text, _PART)}" for label, text in parts if text and not overlaps(text, step)
    ]
    summary = [shorten(asked, MAX_STATEMENT - sum(len(part) + 2 for part in progress)), *progress]
    return Summary(
        shorten(capitalized(subject or asked).rstrip(".。:："), _TITLE),
        " ".join(part if part.endswith((".", "。", "…", "?")) else f"{part}." for part in summary if part),
        step,
    )


def _subject(exchange: Exchange) -> str:
    """Return the first sentence that says what the work is: not "look at this", nor "give me a list"."""
    informative = [
        each for each in exchange.user[:6] if _is_informative(each.without("lead").without("request"))
    ]
    asks = [each for each in informative[:2] if asks_for_work(each)]
    whole = [each for each in asks if len(terms(each.text, each.language)) > 2]
    # The agent's first words name what a picture, a paste or "this" stood for.
    helping = [each for each in exchange.opening[:2] if each.without("agent_lead").has("helping")]
    if not whole and helping and not is_redacted(helping[0].text):
        return plan(helping[0])
    chosen = (each.without("lead").without("wish") for each in whole or asks or informative)
    return next((each.language.rewrite("titles", state(each)) for each in chosen), "")


def _is_informative(sentence: Sentence) -> bool:
    if is_redacted(sentence.text) or sentence.has("pointing") or sentence.opens_with("preamble"):
        return False
    return is_prose(sentence) and len(terms(sentence.text, sentence.language)) >= 2


def _fallback(first: list[Exchange]) -> str:
    """Return the agent's reading of a prompt that is only a pasted error or a picture."""
    said = (each for exchange in first for each in [*exchange.opening, *exchange.user])
    texts = (state(each, "agent_lead") for each in said)
    return shorten(max([next(texts, ""), next(texts, "")], key=len), 200)


def _result(chat: Sequence[Exchange]) -> str:
    """Return the agent's latest report of a change, since the user last asked for something."""
    for exchange in reversed(chat):
        reports = filter(_reports_change, _claims(exchange))
        if report := next((each for each in reports if not each.has("incidental")), None):
            return capitalized(account(report))
        if any(map(asks_for_work, exchange.meant[:8])) and not exchange.user_says("carry_on", 1):
            break
    return ""


def _reports_change(sentence: Sentence) -> bool:
    rest = sentence.without("agent_lead")
    return (rest.opens_with("changed") or rest.has("did_it") or rest.has("now_so")) and not rest.has(
        "unfinished"
    )


def _obstacle(exchange: Exchange) -> str:
    """Return what the agent says stops it, or else the check that it left failing."""
    failing = still_failing(exchange)
    failed = exchange.language.labels["disproof"].format(*outcome(failing)) if failing else ""
    return next((account(each) for each in _claims(exchange) if each.has("blocked")), failed)


def _claims(exchange: Exchange) -> Iterator[Sentence]:
    """Yield the agent's own sentences that are short, whole and make sense alone."""
    for each in own_prose(exchange):
        is_whole = each.form == "plain" and len(each.text) <= _PART and is_plain_claim(each, 2)
        if is_whole and stands_alone(each.without("agent_lead")) and not (is_rule(each) or each.has("offer")):
            yield each
