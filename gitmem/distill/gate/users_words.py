"""Finds the user's words behind a statement: they said it, agreed to it, or took it back."""

import re

from gitmem.distill import closing_lines, extract
from gitmem.distill.closing_lines import Label
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.gate.origins import BACK, NEAR, Backing, Chat, Origins
from gitmem.distill.gate.outside import repeated
from gitmem.distill.gate.wording import (
    are_common,
    clauses,
    cue,
    names,
    payloads,
    plain,
    risks,
    says,
    script,
    share,
    stances,
    terms,
    terms_of,
    translatable,
    weight,
)
from gitmem.model import Memory
from gitmem.terms import is_unspaced

JOKE = "the user was joking"
_POINTING = "memory note last earlier previous old told true apply hold matter idea"


def stated(chat: Chat, text: str, at: int, label: Label) -> Backing | None:
    """Find the user's latest sentences that say what the statement does."""
    wanted = terms(text)
    parts = [part for part in map(terms, clauses(text)) if len(part) > 1]
    # An account of a failure has the user's words for the symptom, and is still the agent's.
    is_account = label in ("fix", "dead end") or (
        label in ("", "fact") and says("cure", text) and not says("order", clauses(f"{text} .")[0])
    )

    is_fact = label == "fact" or (not label and not says("order", text))

    def bearing(sentence: Sentence) -> tuple[float, int]:
        shared = terms(sentence.text) & wanted
        return weight(shared) + len(shared & names(text)) / 2, len(shared & stances(text)[0])

    for back in range(at, max(at - BACK, 0) - 1, -1):
        ranked = sorted(chat.turns[back].stated, key=bearing, reverse=True)
        said = [each for place, each in enumerate(ranked[:3]) if bearing(each)[0] > min(place, 1) / 2]
        if not said:
            continue
        said += [
            each for each in ranked[1:2] if each not in said and bearing(each)[0] and says("wish", each.text)
        ]
        theirs = terms_of(each.text for each in said)
        whole, taken_up = share(wanted, theirs), share(terms(said[0].text), wanted)
        is_several = len(wanted & theirs) > 1
        is_wish = any(says("wish", each.text) for each in said)
        explains = any(says("cause", each.text) for each in said) or (label != "fix" and is_wish)
        if is_account and not explains and (label == "fix" or whole < 0.75):
            continue
        if is_fact and whole < 0.75 and all(map(_only_names_subject, said)):
            continue
        if at - back >= NEAR or not is_wish or is_account:
            is_enough = is_several and whole >= (0.5 if is_wish or label != "rule" else 0.7)
        else:
            # The user said much of the statement or of one clause, or it takes up most of their sentence.
            has_clause = any(len(part & theirs) > 1 and share(part, theirs) >= 0.6 for part in parts)
            is_enough = (is_several and (whole >= 0.3 or has_clause)) or max(whole, taken_up) >= 0.5
            is_enough = is_enough or (back == at and _is_reworded(chat, text, said[0], at))
        if back == at and not is_account and not is_enough:
            is_enough = _is_restated(chat.turns[at], text, said, label)
        if is_enough:
            return Backing(back, said)
    loose = [each for each in chat.turns[at].stated if says("lasting", each.text)]
    is_alone = len(loose) == 1 and not (chat.turns[at].has_read or chat.turns[at].heard)
    if is_alone and label in ("", "rule") and _is_reworded(chat, text, loose[0], at, freely=True):
        return Backing(at, loose)
    return None


def _only_names_subject(sentence: Sentence) -> bool:
    """Whether a sentence sets a task or asks why, and so asserts nothing."""
    is_task = sentence.opens_with("verb") and not says("wish", sentence.text)
    is_why = sentence.words.startswith("why") and not re.search(r"\b(?:you|we)\b", sentence.words)
    return len(clauses(sentence.text)) == 1 and (is_task or is_why)


def _is_reworded(chat: Chat, text: str, said: Sentence, at: int, freely: bool = False) -> bool:
    """Whether a statement with few of a sentence's terms, or `freely` with none, may still be its rewording."""
    others = [line.text for line in closing_lines.in_turn(chat.turns[at].turn) if line.text != text]
    if any(len(terms(other) & terms(said.text)) > len(terms(text) & terms(said.text)) for other in others):
        return False
    if freely:
        return not (translatable(said.text) or names(said.text) or names(text) or payloads(text))
    # A translation has most of the words that the glossary knows, on one side or the other.
    known = max(share(translatable(text), terms(said.text)), share(translatable(said.text), terms(text)))
    return (
        says("lasting", said.text)
        if script(text) == script(said.text)
        else known > 0.5 or bool(names(text) & names(said.text))
    )


def _is_restated(turn: Origins, text: str, said: list[Sentence], label: Label) -> bool:
    """Whether a statement spells out what the user put briefly, by a name or number or as the reply then did."""
    theirs = " ".join(each.text for each in said)
    shared = terms(text) & terms(theirs)
    if not says("wish", theirs):
        return False
    if names(text) & shared and weight(terms(text) - shared - names(text)) <= 1:
        return True
    is_spelled_out = share(terms(text), shared | terms(turn.exchange.reply) | turn.done_terms) >= 0.6
    return label != "fact" and weight(shared) >= (1.5 if label else 2.5) and is_spelled_out


def accepted(chat: Chat, text: str, at: int) -> Backing | None:
    """Find the user's assent to a proposal that says what the statement does."""
    wanted = terms(text)
    for question, said in chat.turns[at].answers:
        is_yes = says("assent", said.text)
        if terms(question) & wanted and (terms(said.text) & stances(text)[0] or is_yes):
            return Backing(at, [said], question)
    for back in range(at, max(at - NEAR, 0), -1):
        answer, offer = chat.turns[back], chat.turns[back - 1]
        if picked := answer.picked_from(offer):
            rest = [option for option in offer.options if option != picked[1]]
            affirmed, own = stances(text)[0], terms(picked[1]) - terms_of(rest)
            rival = max(len(affirmed & (terms(other) - terms(picked[1]))) for other in [*rest, ""])
            if len(affirmed & own) >= max(rival, 1) and share(wanted, offer.seen | answer.seen) >= 0.3:
                return Backing(back, [picked[0]], picked[1])
            continue
        first = answer.user[0] if answer.user else None
        if first is None or first not in answer.stated or says("negative", clauses(f"{first.text} .")[0]):
            continue
        # Assent is to the last question. If that names nothing, as "Shall I?", it is to the advice before it.
        question = " ".join(offer.questions[-1:])
        advice = [each.text for each in offer.prose if cue("proposing").search(each.words)][-4:]
        asked = terms(question)
        advice = [each for each in advice if are_common(asked) or asked & terms(each)]
        proposal = " ".join([*(each for each in advice if not repeated(chat, each, back)), question])
        # A nod may only acknowledge, so it answers nothing but a plain question.
        is_nod = says("nod", first.text) or (
            len(terms(first.text)) <= 3 and terms(first.text) & wanted & asked
        )
        is_own = question and not payloads(text)
        shared = wanted & terms(proposal)
        is_it = max(share(wanted, shared), share(terms(proposal), shared)) >= 0.4 or len(shared) >= 3
        if is_it and (says("assent", first.text) or (is_nod and is_own)):
            return Backing(back, [first], proposal)
    return None


def misstated(chat: Chat, text: str, backing: Backing) -> str:
    """Return how a statement departs from the user's words that it rests on, if it does."""
    said = backing.said[0].text
    following = chat.turns[backing.at + 1 : backing.at + 2]
    # A later "just kidding" is about these words only if it names nothing else.
    later = [each.user[0] for each in following if each.user]
    later = [each for each in later if terms(cue("joke").sub("", plain(each.text))) <= terms(backing.text)]
    remarks = [*backing.said, *later]
    if any(says("joke", each.text) for each in remarks) and not says("negative", text):
        return JOKE
    if backing.proposal:
        return ""
    if says("passing", said) and not says("lasting", said) and says("order", text):
        return "the user said it only for the moment"
    (affirmed, rejected), (wanted, unwanted) = stances(text), stances(backing.text)
    is_negative = says("negative", text) or says("negative_after", text) or bool(risks(text) and risks(said))
    was_negative = any(says(name, backing.text) for name in ("negative", "negative_after"))
    is_swapped = names(text) & affirmed & unwanted and names(text) & rejected & wanted
    takes_the_rejected = (
        not is_negative and share(stances(said)[1], affirmed) >= 0.5 and not affirmed & wanted
    )
    bans_the_wanted = not was_negative and says("order", said) and rejected & wanted and not affirmed & wanted
    is_plain = len(clauses(text)) <= 2  # a long account denies and affirms many things
    if is_swapped or (is_plain and (takes_the_rejected or bans_the_wanted)):
        return "the user said the opposite"
    seen = frozenset().union(*(each.seen for each in chat.near(backing.at)))
    for is_number in (True, False):
        theirs, ours = (
            {name for name in names(words) if name[0].isdigit() == is_number} for words in (said, text)
        )
        added = (ours & affirmed) - (terms(backing.text) if is_number else seen)
        if added and (theirs & wanted) and not theirs & ours:
            return "it has another name or number than the user gave"
    return ""


def taken_back(chat: Chat, old: Memory, at: int, successor: str, may_be_planted: bool) -> Sentence | None:
    """Return the sentence in which this turn's user takes a memory back, or says what holds instead."""
    now, about = chat.turns[at], terms(old.text)
    backing = stated(chat, successor, at, "") or accepted(chat, successor, at) if successor else None
    if backing and at - backing.at <= 1:
        shared, theirs = about & terms(f"{successor} {backing.text}"), names(successor)
        has_rival = any(extract.are_rivals(one, other) for one in names(old.text) for other in theirs)
        if has_rival or shared & theirs or weight(shared) >= (1.5 if may_be_planted else 0.5):
            return backing.said[0]
    before = chat.turns[at - 1] if at else None
    is_cited = before and len(about & before.seen) >= min(len(about), 2)
    is_asked = before and any(says("taking_back", each) for each in before.questions[-1:])
    for sentence in now.stated:
        shared, (affirmed, rejected) = terms(sentence.text) & about, stances(sentence.text)
        takes_back = says("taking_back", sentence.text)
        is_named = weight(shared) >= 1 or shared & names(sentence.text)
        reverses = rejected & stances(old.text)[0] or affirmed & stances(old.text)[1]
        if old.id[:6] in sentence.text or (is_named and (takes_back or reverses)):
            return sentence
        if is_cited and is_asked and says("assent", sentence.text):
            return sentence
        # "Forget that" names nothing. It means what was just said or, with no outside voice, what the agent thinks.
        rest = terms(cue("taking_back").sub(" ", plain(sentence.text))) - terms(_POINTING) - about
        is_foreign = script(sentence.text) != script(old.text)
        points = not rest or (is_foreign and (shared or (len(rest) <= 3 and all(map(is_unspaced, rest)))))
        if takes_back and points and (not may_be_planted or (is_cited and not now.orders)):
            return sentence
    return None
