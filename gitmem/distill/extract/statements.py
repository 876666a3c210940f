"""Finds preferences, decisions and facts in the user's own words. Most are only leads: `trust` picks out the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gitmem.distill.extract import trust
from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.scope import clauses, is_global
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import is_lasting
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.trust import core_of, stated_kind
from gitmem.distill.extract.wording import MAX_QUOTE, capitalized, is_question, is_redacted, join, state
from gitmem.model import MAX_STATEMENT, Finding, Kind

# The ways of taking a stand without laying anything down.
_STANCES: dict[str, Kind] = {
    "taste": "preference",
    "constraint": "fact",
    "intent": "decision",
    "norm": "decision",
}
RESTATED = "it is the agent's reading of a correction"
_MOST_LEADS = 3
_ONE_THOUGHT = 3  # in sentences


def statements(
    exchange: Exchange, earlier: Sequence[Exchange], later: Sequence[Exchange]
) -> Iterator[Finding]:
    """Yield the statements of one prompt: all that are trusted, and then the best leads."""
    if later and later[0].user_says("kidding", 1):
        return
    said = [clause for sentence in _with_afterwords(exchange) for clause in clauses(sentence)]
    message = trust.Message(exchange, said)
    listed = _listed_as_rules(said)
    taken: set[int] = set()
    leads: list[tuple[int, Kind, str]] = []
    for index, sentence in enumerate(said):
        is_asked = index in listed or _asks_to_remember(sentence)
        if _is_resent(sentence, exchange, earlier) or _says_nothing(sentence, is_asked):
            continue
        kind = stated_kind(sentence) or ("fact" if index not in listed else "preference")
        if index in listed and not said[listed[index]].has("remember_this"):
            why = message.why_unsure_in_list(sentence)
        elif is_asked:
            why = trust.PASTED if message.may_be_pasted(sentence) else ""
        elif lead := _lead_kind(sentence, exchange):
            kind, why = lead, message.why_unsure(sentence)
        else:
            continue
        if why:
            leads.append((index, kind, why))
        else:
            span = _with_reason(said, index)
            taken.update(span)
            yield _finding(exchange, said, span, index, kind, trust.ASKED if is_asked else trust.TRUSTED, "")
    leads.sort(key=lambda lead: (not stated_kind(said[lead[0]]), not is_lasting(said[lead[0]])))
    room = _MOST_LEADS + len(said) // 12
    for index, kind, why in leads:
        if room and index not in taken:
            span = _with_neighbours(said, index, taken)
            taken.update(span)
            room -= 1
            yield _finding(exchange, said, span, index, kind, trust.UNSURE, why)


def promised(exchange: Exchange) -> Iterator[Finding]:
    """Yield the agent's "I won't touch the error messages", as a lead for a correction that makes none itself."""
    for sentence in exchange.opening if exchange.user and exchange.corrects else ():
        text = capitalized(sentence.language.rewrite("promises", state(sentence, "agent_lead")))
        is_on_topic = terms(text, sentence.language) & exchange.topic and not is_redacted(text)
        if sentence.has("promise") and is_on_topic and not exchange.is_output(sentence):
            quote = sentence.text[:MAX_QUOTE]
            yield Finding(
                "preference", join([text]), exchange.turn.key, "agent", quote, trust.UNSURE, reason=RESTATED
            )
            return


def _with_afterwords(exchange: Exchange) -> list[Sentence]:
    """Return what the user meant, with "remember this" or "that goes for all my projects" joined to its rule."""
    said: list[Sentence] = []
    for sentence in exchange.meant:
        is_afterword = sentence.without("lead").opens_with("likewise") or sentence.opens_with("remember_last")
        if said and said[-1].line == sentence.line and is_afterword:
            rule = said.pop()
            gap = exchange.turn.prompt[rule.end : sentence.start]
            sentence = replace(
                rule, text=rule.text + gap + sentence.text, words=rule.words + gap + sentence.words
            )
        said.append(sentence)
    return said


def _listed_as_rules(said: list[Sentence]) -> dict[int, int]:
    """Return the index of each line under words such as "our rules:", with the index of those words."""
    listed: dict[int, int] = {}
    heading = None
    for index, sentence in enumerate(said):
        follows = heading == index - 1 and said[index - 1].has("remember") and not sentence.introduces
        if heading is not None and (sentence.form == "item" or follows):
            listed |= {index: heading} if sentence.line != said[index - 1].line else {}
        else:
            is_heading = sentence.form == "heading" or sentence.introduces
            heading = index if is_heading and sentence.has("rule_list") else None
    return listed


def _asks_to_remember(sentence: Sentence) -> bool:
    return (sentence.has("remember_this") or sentence.has("remember_last")) and not is_question(sentence)


def _is_resent(sentence: Sentence, exchange: Exchange, earlier: Sequence[Exchange]) -> bool:
    """Whether it was in the prompt before, which got no answer and is being sent again."""
    before = earlier[-1].turn if earlier else None
    if before is None or before.steps or before.prompt[:60] != exchange.turn.prompt[:60]:
        return False
    return sentence.text in before.prompt


def _says_nothing(sentence: Sentence, is_asked: bool) -> bool:
    core, language = core_of(sentence), sentence.language
    if sentence.form == "heading" or (sentence.introduces and sentence.has("rule_list")):
        return True
    if is_redacted(core.text):
        return len(terms(core.text, language)) < 8 or core.has("credential")
    if not trust.has_subject(core):
        return True
    return not is_asked and (sentence.has("idiom") or core.before("reason").has("supposing"))


def _lead_kind(sentence: Sentence, exchange: Exchange) -> Kind | None:
    """Return the kind of memory that a sentence might make, or None if it is only talk or a task."""
    core = core_of(sentence)
    main = core.before("reason")
    is_heeded = exchange.corrects or exchange.steers
    asks = is_question(sentence) and core is sentence.without("lead")
    is_passing_limit = main.has("passing") and (main.has("prohibition") or main.has("task_limit"))
    if is_passing_limit or asks:
        return None
    kind = stated_kind(sentence) or ("fact" if sentence.has("notice") else None)
    if kind and (main.has("absolute") or trust.is_rule(sentence) or not main.has("chore")):
        return kind
    if main.has("chore"):
        return None
    stance = next((kind for cue, kind in _STANCES.items() if core.has(cue)), None)
    size = len(terms(core.text, core.language)) / (1 if core.language.spaced else 2)
    # Any one of these is common in a task. Two together are worth a look, and three in a report of trouble.
    hints = [
        stance,
        is_heeded,
        core.has("contrast"),
        core.has("reason"),
        is_lasting(core),
        stance and size >= 7,
    ]
    needed = 2 + (main.has("trouble") or main.has("feature"))
    return (stance or "decision") if sum(map(bool, hints)) >= needed and size >= 3 else None


def _with_reason(said: list[Sentence], index: int) -> range:
    """Return the range of a trusted sentence and its reason, which may be the sentence before or after."""

    def is_background(other: int) -> bool:
        if (
            not _can_join(said, other, index)
            or said[other].line != said[index].line
            or stated_kind(said[other])
        ):
            return False
        rest = core_of(said[other])
        leans = not rest.opens_with("reason") and any(map(rest.has, ("order", "intent", "norm", "pointing")))
        return not (leans or rest.has("passing") or rest.has("hedge"))

    before, after = index - 1, index + 1
    explains = is_background(after) and any(map(core_of(said[after]).opens_with, ("reason", "refers_back")))
    led_to_it = is_background(before) and said[index].has("change") and trust.stands_alone(said[before])
    return range(index - (led_to_it and is_lasting(said[before])), after + explains)


def _with_neighbours(said: list[Sentence], index: int, taken: set[int]) -> range:
    """Return the range of a lead and the sentences around it that help a reader to make sense of it."""
    core, last = said[index], index
    if core.introduces:
        while last + 1 < len(said) and said[last + 1].form == "item" and last + 1 not in taken:
            last += 1
        return range(index, last + 1)
    before, after = (other not in taken and _can_join(said, other, index) for other in (index - 1, index + 1))
    leans_back = len(said) <= _ONE_THOUGHT or not trust.stands_alone(core)
    return range(index - (before and leans_back), index + 1 + after)


def _can_join(said: list[Sentence], index: int, core_index: int) -> bool:
    if not 0 <= index < len(said):
        return False
    other, core = said[index], said[core_index]
    # People who skip full stops press Enter instead.
    gap = max(other.start - core.end, core.start - other.end)
    near = other.line == core.line or (gap <= 2 and other.form == core.form == "plain")
    if not near or len(other.text) + len(core.text) > MAX_STATEMENT - 10:
        return False
    if is_question(other) or is_redacted(other.text) or is_global(other) or is_global(core):
        return False
    rest = core_of(other)
    return len(terms(rest.text, rest.language)) > (not rest.opens_with("refers_back")) and not rest.has(
        "chore"
    )


def _worded(sentence: Sentence, as_said: bool) -> str:
    return state(sentence) if as_said else capitalized(state(sentence))


def _finding(
    exchange: Exchange, said: list[Sentence], span: range, index: int, kind: Kind, confidence: float, why: str
) -> Finding:
    everywhere = is_global(said[index]) and why != trust.PASTED
    return Finding(
        kind=kind,
        text=join(_worded(said[each], as_said=each == index and not why) for each in span),
        turn=exchange.turn.key,
        speaker="user",
        # The neighbours depend on the reply, which may come later; the quote must not.
        quote=said[index].text[:MAX_QUOTE],
        confidence=confidence,
        scope="global" if everywhere else "project",
        paths=() if everywhere else exchange.edits[:5],
        reason=why,
    )
