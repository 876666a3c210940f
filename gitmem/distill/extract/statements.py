"""Finds preferences, decisions and facts in the user's own words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gitmem.distill.extract.exchange import Exchange, is_discussion
from gitmem.distill.extract.replies import as_rule, restatement
from gitmem.distill.extract.scope import clauses, is_global
from gitmem.distill.extract.score import Circumstances, Weight, weigh
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.wording import MAX_QUOTE, is_question, is_redacted, join, restate, state
from gitmem.model import MAX_STATEMENT, RULES_CONFIDENCE, Finding

_WORTH_KEEPING = 0.59
# A few words seldom make sense alone, and so must be surer.
_WORTH_KEEPING_ALONE = 0.63
_FEW_TERMS = 5
# In sentences: a message that is one thought, and one that is the brief for a task.
_SHORT, _BRIEF = 3, 12
# In characters: past this, a rule with "I" in it is a story, and is reworded.
_PITHY = 100
_COMPARED = 3
_MOST_GUESSES = 2
_UNSURE = 0.65


def statements(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield the statements of one prompt, surest first, each with the neighbouring sentences that it needs."""
    if _is_resent(exchange, earlier) and len(exchange.user) <= len(earlier[-1].user):
        return
    said = [clause for sentence in _with_scope(exchange) for clause in clauses(sentence)]
    if not said:
        return
    weights = _weights(said, _circumstances(exchange, earlier))
    sure = {index for index, weight in weights.items() if weight.value >= RULES_CONFIDENCE}
    # Each rule is a memory of its own, so that one can be reversed alone; its second wording is not.
    for index in [each for each in sure if each - 1 in sure and _rewords(said[each], said[each - 1])]:
        sure.remove(index)
        del weights[index]
    taken: set[int] = set()
    kept: list[Sentence] = []
    guesses = 0
    for index, weight in sorted(weights.items(), key=lambda item: -item[1].value):
        core, is_guess = said[index], index not in sure
        if (
            index in taken
            or weight.value < _WORTH_KEEPING
            or (is_guess and guesses >= _MOST_GUESSES + (len(said) > _BRIEF))
        ):
            continue
        if (is_guess or _asks(core)) and any(_elaborates(core, other) for other in kept[:_COMPARED]):
            continue
        span = _passage(said, index, taken | sure, weight.is_plain)
        passage = [said[each] for each in span]
        if weight.value < _WORTH_KEEPING_ALONE and not (weight.is_plain or _is_substantial(passage)):
            continue
        taken.update(span)
        kept.append(core)
        guesses += is_guess
        if not (_is_resent(exchange, earlier) and core.text in earlier[-1].turn.prompt):
            yield _finding(exchange, passage, core, weight)


def _with_scope(exchange: Exchange) -> list[Sentence]:
    """Return the user's sentences, with "that goes for all my projects" joined to the rule before it."""
    said: list[Sentence] = []
    for sentence in exchange.user:
        if said and said[-1].line == sentence.line and sentence.without("lead").opens_with("likewise"):
            rule = said.pop()
            gap = exchange.turn.prompt[rule.end : sentence.start]
            sentence = replace(
                rule, text=rule.text + gap + sentence.text, words=rule.words + gap + sentence.words
            )
        said.append(sentence)
    return said


def _circumstances(exchange: Exchange, earlier: Sequence[Exchange]) -> Circumstances:
    complies = not exchange.investigates and any(each.has("complying") for each in exchange.opening[:2])
    return Circumstances(
        corrects=exchange.corrects,
        steers=complies and not exchange.orders,
        answers=bool(earlier) and earlier[-1].asks,
        reports=exchange.investigates or (exchange.user_says("trouble") and not complies),
        muses=is_discussion(exchange, earlier),
        orders=exchange.orders,
        is_brief=len(exchange.user) > _BRIEF and exchange.orders,
    )


def _is_substantial(passage: list[Sentence]) -> bool:
    # Scripts without spaces give a term for each pair of characters.
    sizes = (len(terms(each.text, each.language)) / (1 if each.language.spaced else 2) for each in passage)
    return sum(sizes) > _FEW_TERMS


def _asks(sentence: Sentence) -> bool:
    return is_question(sentence) or sentence.without("lead").opens_with("request")


def _rewords(sentence: Sentence, before: Sentence) -> bool:
    fits = sentence.line == before.line and sentence.end - before.start <= MAX_STATEMENT - 10
    return fits and _elaborates(sentence, before)


def _elaborates(sentence: Sentence, rule: Sentence) -> bool:
    """Whether it says the same rule again, in the rule's own words among others."""
    words, language = terms(rule.without("lead").text, rule.language), sentence.language
    if len(words) < 3 or not words <= terms(sentence.text, language):
        return False
    same_side = sentence.has("negation") == rule.has("negation") or sentence.has("contrast")
    return same_side and is_global(sentence) == is_global(rule)


def _is_resent(exchange: Exchange, earlier: Sequence[Exchange]) -> bool:
    """Whether the prompt repeats one that got no answer."""
    before = earlier[-1].turn if earlier else None
    return before is not None and not before.steps and before.prompt[:60] == exchange.turn.prompt[:60]


def _weights(said: list[Sentence], around: Circumstances) -> dict[int, Weight]:
    """Weigh each sentence, by its index. Items under a heading such as "our rules:" count as rules."""
    weights = {}
    listing = False
    for index, sentence in enumerate(said):
        if sentence.form != "item":
            introduces = sentence.form == "heading" or sentence.introduces
            listing = introduces and sentence.has("rule_list")
            if listing or sentence.form == "heading":
                continue
        listed = listing and sentence.line != said[index - 1].line
        beside = [each for each in said if each is not sentence] if len(said) <= _SHORT else []
        weight = weigh(sentence, Circumstances(listed_as_rule=True) if listed else around, beside)
        if weight and weight.value < 0.85 and sentence.introduces and not (listing or _lists(said, index)):
            weight = replace(weight, value=round(weight.value - 0.15, 2))
        if weight:
            weights[index] = weight
    return weights


def _lists(said: list[Sentence], index: int) -> bool:
    return any(each.form == "item" for each in said[index + 1 : index + 2])


def _passage(said: list[Sentence], index: int, taken: set[int], is_plain: bool) -> range:
    """Return the range of the sentence and the neighbours that give its subject or its reason."""
    core = said[index]
    first = last = index

    def fits(other: int) -> bool:
        if not 0 <= other < len(said) or other in taken:
            return False
        length = said[max(last, other)].end - said[min(first, other)].start
        return length <= MAX_STATEMENT - 10 and _can_join(said[other], core)

    if is_global(core):
        return range(index, index + 1)
    if core.introduces:
        while last + 1 < len(said) and said[last + 1].form == "item" and last + 1 not in taken:
            last += 1
        return range(first, last + 1)
    # A short remark is one thought, however it is punctuated.
    is_one_thought = len(said) <= _SHORT and not is_plain
    if fits(index + 1) and (is_one_thought or _explains(said[index + 1], core)):
        last += 1
        if fits(last + 1) and len(said[last + 1].text) < 60 and _shares_words(said[last + 1], said[last]):
            last += 1
    if fits(index - 1) and _sets_up(said[index - 1], core, is_one_thought):
        first -= 1
    return range(first, last + 1)


def _can_join(other: Sentence, core: Sentence) -> bool:
    # People who skip full stops press Enter instead.
    gap = max(other.start - core.end, core.start - other.end)
    near = other.line == core.line or (gap <= 2 and other.form == core.form == "plain")
    if not near or is_question(other) or is_redacted(other.text) or is_global(other):
        return False
    rest = other.without("lead")
    if other.words.count("/") > 5 or rest.has("aside") or rest.has("rebuff"):
        return False
    return len(terms(rest.text, rest.language)) > (not rest.opens_with("refers_back")) and not rest.without(
        "request"
    ).has("chore")


def _shares_words(one: Sentence, other: Sentence) -> bool:
    return bool(terms(one.text, one.language) & terms(other.text, other.language))


def _explains(following: Sentence, core: Sentence) -> bool:
    rest = following.without("lead")
    if rest.opens_with("reason") or rest.has("refers_back") or rest.has("contrast"):
        return True
    states = following.line == core.line and not rest.without("request").opens_with("verb")
    return states or _shares_words(following, core)


def _sets_up(preceding: Sentence, core: Sentence, is_one_thought: bool) -> bool:
    if preceding.has("works") or preceding.without("lead").without("request").opens_with("verb"):
        return core.has("refers_back")
    return is_one_thought or core.has("refers_back") or core.has("change") or _shares_words(preceding, core)


def _finding(exchange: Exchange, passage: list[Sentence], core: Sentence, weight: Weight) -> Finding:
    confidence = weight.value
    if passage[0] is core and core.without("lead").without("request").has("dangling"):
        confidence = min(confidence, _UNSURE)
    everywhere = is_global(core)
    return Finding(
        kind=weight.kind,
        text=_text(exchange, passage, core, weight.is_plain),
        turn=exchange.turn.key,
        speaker="user",
        # The neighbours depend on the reply, which may come later; the quote must not.
        quote=core.text[:MAX_QUOTE],
        confidence=confidence,
        scope="global" if everywhere else "project",
        paths=() if everywhere else exchange.edits[:5],
    )


def _text(exchange: Exchange, passage: list[Sentence], core: Sentence, is_plain: bool) -> str:
    """Word a finding. A plain rule stays as said; a looser remark is reworded, and gains the agent's reading."""
    is_verbatim = is_plain and (len(core.text) <= _PITHY or is_global(core) or not core.has("first_person"))
    parts = [state(each) if is_verbatim and each is core else restate(each) for each in passage]
    found = None if is_plain or is_global(core) else restatement(exchange)
    if found is None:
        return join(parts)
    theirs, ours = terms(found[0].text, found[0].language), terms(" ".join(parts), core.language)
    if coverage(ours, theirs) >= 0.7:
        return join([as_rule(found[0])])
    adds = theirs & ours and coverage(theirs, ours) < 0.45
    return join([*parts, as_rule(found[0])] if adds else parts)
