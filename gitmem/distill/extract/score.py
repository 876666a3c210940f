"""Estimates how likely it is that a sentence of the user's still matters in a month.

The weights are set by hand. A sentence that may end with the task in hand is held below the rules file's threshold.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem import patterns
from gitmem.distill.extract.scope import is_global
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import is_lasting, names_something, names_tool, swaps_tool
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import is_question, is_redacted
from gitmem.model import Kind

# The first of these cues that a sentence has gives its kind and its starting weight.
_CUES: list[tuple[str, Kind, float]] = [
    ("reproach", "preference", 0.6),
    ("standing", "preference", 0.88),
    ("decided", "decision", 0.88),
    ("remember", "fact", 0.85),
    ("rule", "preference", 0.8),
    ("notice", "fact", 0.8),
    ("choice", "decision", 0.78),
    ("myself", "fact", 0.75),
    ("prohibition", "preference", 0.7),
    ("setup", "fact", 0.75),
    ("generic", "preference", 0.7),
    ("this_not_that", "preference", 0.62),
]
# Said this plainly, a thing is kept whatever it is about.
_EXPLICIT = 0.85
_PLAIN = 0.75
_GAINS = {"reason": 0.1, "contrast": 0.1, "general": 0.08, "practice": 0.08, "reshape": 0.05}
_DOUBTS = {"hedge": 0.15, "chore": 0.3, "pointing": 0.12}
_LESSER_DOUBTS = {"trouble": 0.15, "cosmetic": 0.15}

# Most of what matters has no cue. Such a remark starts low, and each hint adds or takes a little.
_REMARK = 0.34
_STANCES: list[tuple[str, Kind, float]] = [
    ("taste", "preference", 0.16),
    ("constraint", "fact", 0.16),
    ("proposal", "decision", 0.16),
    ("intent", "decision", 0.13),
    ("norm", "decision", 0.13),
    ("reshape", "decision", 0.12),
    ("claim", "fact", 0.04),
]
_HINTS = {"contrast": 0.13, "reason": 0.1, "practice": 0.08, "general": 0.06}
_HESITATIONS = {"pointing": 0.1, "hedge": 0.1, "trouble": 0.1, "cosmetic": 0.1, "observing": 0.3}
_SEARCHABLE = 0.68
_MENTIONS = patterns.pattern(r"(?:@\S+ +)+")


@dataclass(frozen=True)
class Circumstances:
    """What was going on in the chat when a sentence was said."""

    corrects: bool = False  # the user contradicts the agent, or the agent concedes
    steers: bool = False  # the user ordered nothing, and yet the agent changed course
    answers: bool = False  # the agent had asked questions
    reports: bool = False  # the agent takes the message for a bug report
    muses: bool = False  # the user is thinking aloud
    orders: bool = False  # the message also sets a task
    is_brief: bool = False  # it is long, and so full of "should" and "don't" that end with the task
    listed_as_rule: bool = False  # an item under words like "our rules:"


def stands(sentence: Sentence, around: Circumstances, cue: str) -> bool:
    """Whether a statement outlasts its task. The rules file is read in every chat, so a doubtful one does not."""
    main, explained = sentence.before("reason"), sentence.has("reason")
    if cue == "swap" or (sentence.has("absolute") and not sentence.has("one_element")):
        return True
    if main.has("moment") or main.has("feature") or (cue == "notice" and main.has("event")):
        return explained and is_lasting(main)
    if main.has("task_limit") or main.has("for_now") or main.has("pointing"):
        return explained
    if around.is_brief and cue != "rule":
        return explained or names_tool(sentence)
    if cue not in ("setup", "notice", "myself") and main.has("particular"):
        return _reaches_beyond(sentence)
    if is_lasting(sentence) or explained:
        return True
    # In another script any Latin word passes for a name, and so shows nothing.
    is_named = names_something(sentence) and not sentence.language.script
    is_incidental = around.orders or (around.reports and cue != "choice")
    in_passing = is_incidental and cue != "rule" and not is_named
    return not (
        in_passing or sentence.has("one_element") or (around.is_brief and not sentence.has("general"))
    )


def is_momentary(sentence: Sentence) -> bool:
    """Whether it holds only at this point of the chat, however firmly it is put."""
    main = sentence.before("reason")
    if main.has("absolute") or main.has("enduring"):
        return False
    return main.has("underway") or (main.has("relative") and not _is_grounded(sentence))


def _reaches_beyond(sentence: Sentence) -> bool:
    """Whether an order about one thing at hand is more than a step of the work."""
    main = sentence.before("reason")
    if main.has("one_element") and not is_lasting(main):
        return False
    if main.has("practice") or main.has("invariant") or main.has("justified"):
        return True
    # "Don't touch the CSS" names a language, and means the files of this change.
    if main.has("hands_off"):
        return names_something(main) or sentence.has("reason")
    return _is_grounded(sentence)


def _is_grounded(sentence: Sentence) -> bool:
    return sentence.has("reason") or sentence.has("kinds") or names_tool(sentence)


@dataclass(frozen=True)
class Weight:
    """The kind of memory that a sentence would make, and the confidence in it."""

    kind: Kind
    value: float
    is_plain: bool  # it was said as a rule, and so reads as one


def weigh(sentence: Sentence, around: Circumstances, beside: Sequence[Sentence] = ()) -> Weight | None:
    """Weigh a sentence, or return None if it is plainly no memory.

    `beside` is the rest of a short message, whose hints count for half.
    """
    mentions = _MENTIONS.match(sentence.text)
    core = (sentence.part(mentions.end()) if mentions else sentence).without("lead")
    request = core.without("request")
    asks = is_question(sentence) and not core.has("reproach")
    suggests = asks and (around.corrects or around.steers) and core.has("suggestion")
    if asks and request is core and not (suggests or sentence.has("tag_question")):
        return None
    cued = None if suggests else _cue(sentence, request, around)
    if cued:
        kind, value, ceiling = _stated(request, around, *cued)
        if (
            cued[2] < _EXPLICIT
            and request is not core
            and not (request.has("absolute") or is_lasting(request))
        ):
            ceiling = _SEARCHABLE
    elif around.muses and not around.corrects:
        return None
    else:
        kind, value, ceiling = _remarked(request, around, beside)
    value += 0.12 * suggests - 0.1 * (asks and not suggests)
    value -= 0.05 * (around.is_brief and value < _EXPLICIT)
    value += 0.08 * (sentence.language.cue("shouted").search(sentence.text) is not None)
    if value < 0.55 or _is_empty(request) or sentence.has("idiom") or _only_picks(request):
        return None
    value = min(value, 0.95)
    # A reason may well speak of today, or of how things used to be.
    main = sentence.before("reason")
    value -= 0.4 * main.has("passing") + 0.4 * main.has("supposing") + 0.2 * main.has("musing")
    if (asks and request is core) or (not around.listed_as_rule and is_momentary(sentence)):
        ceiling = _SEARCHABLE
    return Weight(kind, round(min(value, ceiling), 2), is_plain=cued is not None)


def _cue(sentence: Sentence, request: Sentence, around: Circumstances) -> tuple[str, Kind, float] | None:
    """Return the first cue that marks the sentence as a statement, with its kind and starting weight."""
    if around.listed_as_rule:
        return "rule", "preference", _EXPLICIT
    if sentence.has("everywhere") and (is_global(sentence) or sentence.has("all_mine")):
        return "everywhere", "preference", _EXPLICIT
    for cue, kind, base in _CUES:
        if cue == "choice" and swaps_tool(request):
            return "swap", kind, base
        # Some cues are themselves lead-ins; the others may be anchored to what follows one.
        may_be_lead = (base >= _EXPLICIT or cue == "notice") and request is not sentence
        if request.has(cue) or (may_be_lead and sentence.has(cue)):
            return cue, "preference" if kind == "fact" and request.has("rule") else kind, base
    return None


def _stated(
    sentence: Sentence, around: Circumstances, cue: str, kind: Kind, base: float
) -> tuple[Kind, float, float]:
    """Return the kind, weight and highest allowed weight of a sentence that has a cue."""
    value = base + sum(gain for cue_name, gain in _GAINS.items() if sentence.has(cue_name))
    value += max(0.05 * names_something(sentence), 0.1 * names_tool(sentence))
    value += 0.08 * (around.corrects or around.answers)
    if base >= _EXPLICIT:
        # "I decided to restart it" and "next time I'll send the log" only borrow the words.
        is_report = sentence.has("moment") and not (sentence.has("rule") or is_global(sentence))
        return kind, value - 0.35 * is_report, 0.95
    value -= 0.25 * (around.muses and not sentence.opens_with(cue)) + 0.15 * sentence.before("reason").has(
        "for_now"
    )
    is_plain = base >= _PLAIN or cue == "this_not_that"
    value -= _doubt(sentence, _DOUBTS if is_plain else _DOUBTS | _LESSER_DOUBTS)
    return kind, value, 0.95 if stands(sentence, around, cue) else _SEARCHABLE


def _remarked(
    sentence: Sentence, around: Circumstances, beside: Sequence[Sentence]
) -> tuple[Kind, float, float]:
    """Return the kind, weight and highest allowed weight of a sentence that has none."""
    found = next((each for each in _STANCES if sentence.has(each[0])), None)
    stance, kind, gain = found or ("", "decision", 0.0)
    is_bare = stance in ("", "claim")
    size = len(terms(sentence.text, sentence.language))
    value = _REMARK + gain + 0.05 * (size >= 7) - 0.1 * (size < 3 and is_bare)
    value += max(0.05 * names_something(sentence), 0.1 * names_tool(sentence))
    value += max(0.12 * around.corrects, 0.12 * around.steers, 0.06 * around.answers)
    value -= 0.2 * around.muses + 0.12 * (around.reports and is_bare)
    if value < 0.36:
        return kind, value, _SEARCHABLE
    for hint, worth in _HINTS.items():
        value += worth if sentence.has(hint) else worth / 2 * any(each.has(hint) for each in beside)
    if value < 0.5:
        return kind, value, _SEARCHABLE
    value -= _doubt(
        sentence, {"chore": 0.3} | _HESITATIONS, excused="trouble" * (stance in ("constraint", "norm"))
    )
    is_feature = sentence.has("feature") or (sentence.has("one_element") and not sentence.has("general"))
    value -= 0.1 * sentence.opens_with("conditional") + 0.1 * is_feature
    value -= 0.15 * (is_bare and sentence.before("reason").has("event"))
    reasoned = sentence.opens_with("proposal") and sentence.has("reason")
    taught = around.corrects and not is_bare and names_tool(sentence)
    doubted = around.muses or around.reports or sentence.has("pointing") or sentence.has("hedge")
    reasoned = reasoned and not (doubted or sentence.has("chore"))
    is_sure = (reasoned or (taught and not doubted)) and stands(sentence, around, "remark")
    return kind, value + 0.08 * reasoned, 0.75 if is_sure else _SEARCHABLE


def _doubt(sentence: Sentence, doubts: dict[str, float], excused: str = "") -> float:
    """Add up the doubts about the instruction itself. Its reason may well mention an error."""
    main = sentence.before("reason")
    held = {doubt for doubt in doubts if doubt != excused and main.has(doubt)}
    if "cosmetic" in held and main.has("general"):
        held.remove("cosmetic")
    return sum(doubts[doubt] for doubt in sorted(held))


def _only_picks(sentence: Sentence) -> bool:
    """Whether it is like "option B", which means nothing without the turn before."""
    return sentence.has("pick") and len(terms(sentence.text, sentence.language)) <= 2


def _is_empty(sentence: Sentence) -> bool:
    language = sentence.language
    substance = terms(sentence.text, language)
    if is_redacted(sentence.text):
        return len(substance) < 8 or sentence.has("credential")
    if len(substance) <= 4 and not terms(language.cue("hollow").sub(" ", sentence.text.lower()), language):
        return True
    return len(substance) == 1 and sentence.has("pointing")
