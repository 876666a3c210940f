"""How likely it is that a sentence of the user's still matters in a month."""

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem import patterns
from gitmem.distill.extract.durability import Setting, is_momentary, stands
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
_SIGNS = {"reason": 0.1, "contrast": 0.1, "general": 0.08, "practice": 0.08, "reshape": 0.05}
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
class Weight:
    kind: Kind
    value: float
    is_plain: bool  # it was said as a rule, and so reads as one


def weigh(sentence: Sentence, setting: Setting, beside: Sequence[Sentence] = ()) -> Weight | None:
    """`beside` is the rest of a short message, whose hints count for half."""
    mentions = _MENTIONS.match(sentence.text)
    core = (sentence.part(mentions.end()) if mentions else sentence).without("lead")
    request = core.without("request")
    asks = is_question(sentence) and not core.has("reproach")
    suggests = asks and (setting.corrects or setting.steers) and core.has("suggestion")
    if asks and request is core and not (suggests or sentence.has("tag_question")):
        return None
    cued = None if suggests else _cue(sentence, request, setting)
    if cued:
        kind, value, ceiling = _stated(request, setting, *cued)
        if (
            cued[2] < _EXPLICIT
            and request is not core
            and not (request.has("absolute") or is_lasting(request))
        ):
            ceiling = _SEARCHABLE
    elif setting.muses and not setting.corrects:
        return None
    else:
        kind, value, ceiling = _remarked(request, setting, beside)
    value += 0.12 * suggests - 0.1 * (asks and not suggests)
    value -= 0.05 * (setting.is_brief and value < _EXPLICIT)
    value += 0.08 * (sentence.language.cue("shouted").search(sentence.text) is not None)
    if value < 0.55 or _is_empty(request) or sentence.has("idiom") or _only_picks(request):
        return None
    value = min(value, 0.95)
    # A reason may well speak of today, or of how things used to be.
    main = sentence.before("reason")
    value -= 0.4 * main.has("passing") + 0.4 * main.has("supposing") + 0.2 * main.has("musing")
    if (asks and request is core) or (not setting.listed_as_rule and is_momentary(sentence)):
        ceiling = _SEARCHABLE
    return Weight(kind, round(min(value, ceiling), 2), is_plain=cued is not None)


def _cue(sentence: Sentence, request: Sentence, setting: Setting) -> tuple[str, Kind, float] | None:
    if setting.listed_as_rule:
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
    sentence: Sentence, setting: Setting, cue: str, kind: Kind, base: float
) -> tuple[Kind, float, float]:
    value = base + sum(gain for sign, gain in _SIGNS.items() if sentence.has(sign))
    value += max(0.05 * names_something(sentence), 0.1 * names_tool(sentence))
    value += 0.08 * (setting.corrects or setting.answers)
    if base >= _EXPLICIT:
        # "I decided to restart it" and "next time I'll send the log" only borrow the words.
        is_news = sentence.has("moment") and not (sentence.has("rule") or is_global(sentence))
        return kind, value - 0.35 * is_news, 0.95
    value -= 0.25 * (setting.muses and not sentence.opens_with(cue)) + 0.15 * sentence.before("reason").has(
        "for_now"
    )
    is_plain = base >= _PLAIN or cue == "this_not_that"
    value -= _doubt(sentence, _DOUBTS if is_plain else _DOUBTS | _LESSER_DOUBTS)
    return kind, value, 0.95 if stands(sentence, setting, cue) else _SEARCHABLE


def _remarked(sentence: Sentence, setting: Setting, beside: Sequence[Sentence]) -> tuple[Kind, float, float]:
    found = next((each for each in _STANCES if sentence.has(each[0])), None)
    stance, kind, gain = found or ("", "decision", 0.0)
    is_bare = stance in ("", "claim")
    size = len(terms(sentence.text, sentence.language))
    value = _REMARK + gain + 0.05 * (size >= 7) - 0.1 * (size < 3 and is_bare)
    value += max(0.05 * names_something(sentence), 0.1 * names_tool(sentence))
    value += max(0.12 * setting.corrects, 0.12 * setting.steers, 0.06 * setting.answers)
    value -= 0.2 * setting.muses + 0.12 * (setting.reports and is_bare)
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
    taught = setting.corrects and not is_bare and names_tool(sentence)
    doubted = setting.muses or setting.reports or sentence.has("pointing") or sentence.has("hedge")
    reasoned = reasoned and not (doubted or sentence.has("chore"))
    is_sure = (reasoned or (taught and not doubted)) and stands(sentence, setting, "remark")
    return kind, value + 0.08 * reasoned, 0.75 if is_sure else _SEARCHABLE


def _doubt(sentence: Sentence, doubts: dict[str, float], excused: str = "") -> float:
    """Doubts are about the instruction: its reason may well mention an error."""
    main = sentence.before("reason")
    held = {doubt for doubt in doubts if doubt != excused and main.has(doubt)}
    if "cosmetic" in held and main.has("general"):
        held.remove("cosmetic")
    return sum(doubts[doubt] for doubt in sorted(held))


def _only_picks(sentence: Sentence) -> bool:
    """The words "option B" mean nothing without the turn before."""
    return sentence.has("pick") and len(terms(sentence.text, sentence.language)) <= 2


def _is_empty(sentence: Sentence) -> bool:
    language = sentence.language
    substance = terms(sentence.text, language)
    if is_redacted(sentence.text):
        return len(substance) < 8 or sentence.has("credential")
    if len(substance) <= 4 and not terms(language.cue("hollow").sub(" ", sentence.text.lower()), language):
        return True
    return len(substance) == 1 and sentence.has("pointing")
