"""Preferences, decisions and facts in the user's own words."""

from collections.abc import Iterator, Sequence

from gitmem.distill.extract.chat import Exchange
from gitmem.distill.extract.prose import Sentence
from gitmem.distill.extract.scope import clauses, is_global
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.weighing import Setting, Weight, weigh
from gitmem.distill.extract.wording import MAX_QUOTE, is_question, is_redacted, join, state
from gitmem.model import MAX_STATEMENT, RULES_CONFIDENCE, Finding

_WORTH_KEEPING = 0.57
# A long brief is full of "should" and "don't" that end with the task.
_BRIEF = 12
_MOST_GUESSES = 2
_UNSURE = 0.65


def statements(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    if _is_resent(exchange, earlier) and len(exchange.user) <= len(earlier[-1].user):
        return
    said = [clause for sentence in exchange.user for clause in clauses(sentence)]
    if not said:
        return
    answers = bool(earlier) and earlier[-1].asks
    weights = _weights(said, Setting(exchange.user_says("objection", 1), corrects(exchange), answers))
    taken: set[int] = set()
    guesses = 0
    for index, weight in sorted(weights.items(), key=lambda item: -item[1].value):
        is_guess = weight.value < RULES_CONFIDENCE
        if index in taken or weight.value < _WORTH_KEEPING or (is_guess and guesses >= _MOST_GUESSES):
            continue
        others = {other for other, each in weights.items() if each.value >= RULES_CONFIDENCE}
        span = _passage(said, index, taken | others)
        taken.update(span)
        guesses += is_guess
        repeated = _is_resent(exchange, earlier) and said[index].text in earlier[-1].turn.prompt
        if not repeated:
            yield _finding(exchange, [said[each] for each in span], said[index], weight)


def corrects(exchange: Exchange) -> bool:
    return exchange.user_says("objection", 1) or any(each.has("concession") for each in exchange.opening[:1])


def _is_resent(exchange: Exchange, earlier: Sequence[Exchange]) -> bool:
    before = earlier[-1].turn if earlier else None
    return before is not None and not before.steps and before.prompt[:60] == exchange.turn.prompt[:60]


def _weights(said: list[Sentence], setting: Setting) -> dict[int, Weight]:
    weights = {}
    listing = False
    for index, sentence in enumerate(said):
        if sentence.form != "item":
            introduces = sentence.form == "heading" or sentence.introduces
            listing = introduces and sentence.has("rule_list")
            if listing or sentence.form == "heading":
                continue
        listed = listing and sentence.line != said[index - 1].line
        weight = weigh(sentence, Setting(listed_as_rule=True) if listed else setting)
        if weight and not listing and weight.value < 0.85:
            cost = 0.1 * (len(said) > _BRIEF) + 0.15 * (sentence.introduces and not _lists(said, index))
            weight = Weight(weight.kind, round(weight.value - cost, 2))
        if weight:
            weights[index] = weight
    return weights


def _lists(said: list[Sentence], index: int) -> bool:
    return any(each.form == "item" for each in said[index + 1 : index + 2])


def _passage(said: list[Sentence], index: int, taken: set[int]) -> range:
    """The sentence, with the neighbours that give its subject or its reason."""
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
    if fits(index + 1) and _explains(said[index + 1], core):
        last += 1
        if fits(last + 1) and len(said[last + 1].text) < 60 and _shares_words(said[last + 1], said[last]):
            last += 1
    if fits(index - 1) and _sets_up(said[index - 1], core):
        first -= 1
    return range(first, last + 1)


def _can_join(other: Sentence, core: Sentence) -> bool:
    # People who skip full stops press Enter instead.
    gap = max(other.start - core.end, core.start - other.end)
    near = other.line == core.line or (gap <= 2 and other.form == core.form == "plain")
    if not near or is_question(other) or is_redacted(other.text) or is_global(other):
        return False
    rest = other.without("lead")
    return len(terms(rest.text, rest.language)) > 1 and not rest.without("request").has("chore")


def _shares_words(one: Sentence, other: Sentence) -> bool:
    return bool(terms(one.text, one.language) & terms(other.text, other.language))


def _explains(following: Sentence, core: Sentence) -> bool:
    rest = following.without("lead")
    if rest.opens_with("reason") or rest.has("refers_back") or rest.has("contrast"):
        return True
    states = following.line == core.line and not rest.without("request").opens_with("verb")
    return states or _shares_words(following, core)


def _sets_up(preceding: Sentence, core: Sentence) -> bool:
    if preceding.has("works") or preceding.without("lead").without("request").opens_with("verb"):
        return core.has("refers_back")
    return core.has("refers_back") or core.has("change") or _shares_words(preceding, core)


def _finding(exchange: Exchange, passage: list[Sentence], core: Sentence, weight: Weight) -> Finding:
    confidence = weight.value
    if passage[0] is core and core.without("lead").without("request").has("dangling"):
        confidence = min(confidence, _UNSURE)
    everywhere = is_global(core)
    return Finding(
        kind=weight.kind,
        text=join(map(state, passage)),
        turn=exchange.turn.key,
        speaker="user",
        # The neighbours depend on the reply, which may come later; the quote must not.
        quote=core.text[:MAX_QUOTE],
        confidence=confidence,
        scope="global" if everywhere else "project",
        paths=() if everywhere else exchange.edits[:5],
    )
