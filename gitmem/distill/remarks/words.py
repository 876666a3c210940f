"""Finds the memories that the user's own sentences contradict, take back, or report as a fix that did not work."""

from collections.abc import Iterator
from typing import NamedTuple

from gitmem.distill.extract import announces_change, relate
from gitmem.distill.extract.claims import claim
from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.scope import before_question
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.trust import Message
from gitmem.distill.extract.wording import is_question
from gitmem.distill.remarks.earlier import Earlier
from gitmem.distill.remarks.runs import fixes_for, is_fix
from gitmem.model import Memory
from gitmem.terms import is_common

_MOST_SENTENCES = 12  # of one prompt
_MOST_MEANT = 3  # words that fit more memories than this name none of them


class Remark(NamedTuple):
    """A sentence that speaks against a memory."""

    about: Memory
    said: str
    is_plain: bool = False  # it says in so many words that the memory has ended
    is_change: bool = False  # it held until now, and is not taken back


def remarks(earlier: Earlier, at: int) -> list[Remark]:
    """Return what one prompt says against the memories that held before it."""
    exchange = Exchange(earlier.turns[at], earlier.turns[max(at - 2, 0) : at])
    said = [each for each in map(before_question, exchange.user[:_MOST_SENTENCES]) if not is_question(each)]
    # In "we moved to yarn. jk", the joke is this prompt's own.
    standing = {each.start for each in exchange.meant}
    meant = [each for each in said if each.start in standing and not each.has("supposing")]
    found = [
        remark
        for each in meant
        for remark in (*_taken_back(each, earlier, at), *_contradicted(each, earlier, at))
        if not Message(exchange, exchange.user).may_be_pasted(each)
    ]
    if said and not found:
        found += _taken_back_unnamed(said[0], earlier, at)
    return [*found, *_did_not_work(said[:3], earlier, at)]


def _contradicted(sentence: Sentence, earlier: Earlier, at: int) -> Iterator[Remark]:
    rest = sentence.without("lead").without("correcting").without("lead")
    if any(map(rest.has, ("hedge", "kidding", "blaming"))):
        return
    said = claim(rest.text)
    is_order = rest.opens_with("request") or rest.opens_with("ordering")
    is_firm = said.is_change or rest.has("rule") or rest.has("absolute" if is_order else "speaking_for")
    if is_order and (rest.has("passing") or not is_firm):  # most orders are for the task at hand
        return
    if not is_firm and (
        rest.has("trouble") or rest.has("first_person") or not any(clause.subject for clause in said.clauses)
    ):
        return
    is_done = said.is_change and not (is_order or rest.has("not_yet") or rest.has("joking"))
    for old in earlier.like(rest.text, at, lambda text: relate(rest.text, text) == "reverses"):
        # A description that goes against a preference most likely reports that it was not followed.
        if old.kind == "lesson" or (old.kind == "preference" and not is_firm):
            continue
        # "The Jest cache is gone" tells of the work in hand, and "Jest is gone" of the project.
        held = claim(old.text)
        named = said.dropped & (said.names | held.names)
        is_whole = named - said.modifiers or (named and said.dropped <= held.terms)
        if rest.has("speaking_for") or not said.dropped or is_whole:
            yield Remark(old, sentence.text, is_done and announces_change(rest.text, old.text), True)


def _taken_back(sentence: Sentence, earlier: Earlier, at: int) -> Iterator[Remark]:
    """Yield what "forget what I said about signing commits" names."""
    if not (topic := _topic(sentence)):
        return
    fitting = earlier.like(sentence.text, at, lambda text: coverage(topic, terms(text)) >= 2 / 3)
    whole = [old for old in fitting if topic <= terms(old.text)]
    for old in named if len(named := whole or fitting) <= _MOST_MEANT else ():
        held = claim(old.text)
        says_no_more = sum(bool(clause.wanted) for clause in held.clauses) <= 1
        # "Forget the tests thing" may be said of the work in hand.
        is_explicit = bool(topic & held.names) or sentence.has("saying") or sentence.has("kidding")
        yield Remark(old, sentence.text, whole == [old] and says_no_more and is_explicit)


def _taken_back_unnamed(sentence: Sentence, earlier: Earlier, at: int) -> Iterator[Remark]:
    """Yield what the turn before taught, if a prompt opens with "forget that" or "I was kidding"."""
    is_explicit = sentence.has("taking_back") or sentence.has("kidding")
    if _topic(sentence) or not (is_explicit or (at and sentence.has("withdrawing"))):
        return
    if any(
        each.supersedes or each.disputes
        for each in earlier.cited_at(earlier.note.chat, earlier.turns[at].key)
    ):
        return  # what it meant has been found
    taught = [old for old in earlier.taught_just_before(at) if old.is_users]
    sentences = len(Exchange(earlier.turns[at - 1], ()).user) if at else 0
    for old in taught if is_explicit or sentences <= len(taught) else ():
        yield Remark(
            old, sentence.text, is_explicit and sentences == len(taught) == len(old.standing_sources) == 1
        )


def _did_not_work(said: list[Sentence], earlier: Earlier, at: int) -> Iterator[Remark]:
    """Yield the fixes of which the user says that they did not work, or that their problem is back."""
    complaint = next(filter(_complains, said), None)
    if complaint is None:
        return
    words = " ".join(each.text for each in said)
    telling = {term for term in terms(words) if not is_common(term) or (len(term) > 3 and term.isdigit())}

    def is_meant(text: str) -> bool:
        shared = telling & terms(text)
        return len(shared) >= max(2, len(telling) / 3) or (
            bool(shared & claim(text).names) and complaint.has("repair")
        )

    found = [*fixes_for(earlier.turns[at].prompt[:3000], earlier, at), *earlier.like(words, at, is_meant)]
    if at and complaint is said[0] and complaint.has("persists"):  # "that didn't help"
        found += [old for old in earlier.taught_just_before(at) if len(telling - terms(old.text)) <= 1]
    yield from (Remark(old, complaint.text) for old in found if is_fix(old))


def _complains(sentence: Sentence) -> bool:
    rest = sentence.without("lead")
    return (rest.has("persists") or rest.has("recurring")) and not (
        rest.opens_with("ordering") or rest.has("works")
    )


def _topic(sentence: Sentence) -> set[str]:
    """Return the terms by which a sentence names what it takes back."""
    language, text = sentence.language, sentence.text.lower()
    cue = language.cue("taking_back").search(sentence.words) or language.cue("kidding").search(sentence.words)
    if cue is None:
        return set()
    start = max(text.rfind(mark, 0, cue.start()) for mark in ",;:") + 1
    end = min(
        (at for mark in (",", ";", " - ", "—") if (at := text.find(mark, cue.end())) >= 0), default=len(text)
    )
    clause = sentence.part(start, end).without("lead").before("reason").text.lower()
    for name in ("taking_back", "kidding", "saying"):
        clause = language.cue(name).sub(" ", clause)
    return terms(clause, language)
