"""How likely it is that a sentence of the user's still matters in a month."""

import re
from dataclasses import dataclass

from gitmem.distill.extract.prose import Sentence
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import is_question, is_redacted, names_something
from gitmem.model import Kind

# The first cue that a sentence has gives its kind and its starting weight.
_CUES: list[tuple[str, Kind, float]] = [
    ("reproach", "preference", 0.6),
    ("standing", "preference", 0.88),
    ("decided", "decision", 0.88),
    ("remember", "fact", 0.85),
    ("everywhere", "preference", 0.85),
    ("rule", "preference", 0.8),
    ("choice", "decision", 0.78),
    ("myself", "fact", 0.75),
    ("prohibition", "preference", 0.7),
    ("setup", "fact", 0.75),
    ("generic", "preference", 0.7),
    ("this_not_that", "preference", 0.62),
    ("proposal", "decision", 0.56),
    ("intent", "decision", 0.52),
    ("norm", "decision", 0.48),
    ("contrast", "decision", 0.52),
    ("reshape", "decision", 0.48),
    ("order", "decision", 0.36),
]
_MENTIONS = re.compile(r"(?:@\S+ +)+")
# Said this plainly, a thing is kept whatever it is about.
_EXPLICIT = 0.85
_PLAIN = 0.75

_SIGNS = {"reason": 0.1, "contrast": 0.1, "general": 0.08, "practice": 0.08, "reshape": 0.05}
_DOUBTS = {"hedge": 0.15, "chore": 0.3, "trouble": 0.15, "cosmetic": 0.15, "pointing": 0.12}


@dataclass(frozen=True)
class Setting:
    """Where in the chat a sentence was said."""

    objects: bool = False  # the user opens by contradicting the agent
    corrects: bool = False  # that, or the agent concedes
    answers: bool = False  # the agent had asked questions
    listed_as_rule: bool = False  # an item under words like "our rules:"


@dataclass(frozen=True)
class Weight:
    kind: Kind
    value: float


def weigh(sentence: Sentence, setting: Setting) -> Weight | None:
    mentions = _MENTIONS.match(sentence.text)
    core = (sentence.part(mentions.end()) if mentions else sentence).without("lead")
    request = core.without("request")
    start = _starting_weight(sentence, request, setting)
    asks = start is not None and start[0] != "reproach" and is_question(sentence)
    if start is None or (asks and request is core and not sentence.has("tag_question")):
        return None
    if _is_empty(request) or sentence.has("idiom") or _only_picks(request):
        return None
    cue, kind, base = start
    value = base + sum(gain for sign, gain in _SIGNS.items() if sign != cue and request.has(sign))
    value += 0.05 * names_something(request) + 0.08 * (setting.corrects or setting.answers) - 0.1 * asks
    value += 0.08 * (sentence.language.cue("shouted").search(sentence.text) is not None)
    if base < _EXPLICIT:
        value -= _doubt(request, plain=base >= _PLAIN)
    value -= 0.4 * sentence.has("passing") + 0.25 * sentence.has("supposing") + 0.2 * sentence.has("musing")
    if kind == "fact" and request.has("rule"):
        kind = "preference"
    return Weight(kind, round(min(value, _ceiling(cue, base, setting, request)), 2))


def _ceiling(cue: str, base: float, setting: Setting, sentence: Sentence) -> float:
    """A faint cue reaches the rules file only with a reason or in answer to the agent."""
    if base >= 0.6:
        return 0.95
    reasoned = sentence.opens_with("proposal") and sentence.has("reason")
    return 0.75 if cue and (setting.corrects or setting.answers or reasoned) else 0.68


def _starting_weight(
    sentence: Sentence, request: Sentence, setting: Setting
) -> tuple[str, Kind, float] | None:
    if setting.listed_as_rule:
        return "rule", "preference", _EXPLICIT
    for cue, kind, base in _CUES:
        # Some cues are themselves lead-ins; the others may be anchored to what follows one.
        if request.has(cue) or (base >= _EXPLICIT and request is not sentence and sentence.has(cue)):
            return cue, kind, base
    return ("", "fact", 0.44) if setting.objects or (setting.answers and sentence.form == "item") else None


def _doubt(sentence: Sentence, plain: bool) -> float:
    """Doubts are about the instruction: its reason may well mention an error."""
    reason = sentence.language.cue("reason").search(sentence.words)
    main = sentence.part(0, reason.start()) if reason and reason.start() else sentence
    doubts = ("hedge", "chore", "pointing") if plain else tuple(_DOUBTS)
    doubts = tuple(doubt for doubt in doubts if doubt != "cosmetic" or not main.has("general"))
    return sum(_DOUBTS[doubt] for doubt in doubts if main.has(doubt)) + 0.15 * main.has("for_now")


def _only_picks(sentence: Sentence) -> bool:
    """The words "option B" mean nothing without the turn before."""
    return sentence.has("pick") and len(terms(sentence.text, sentence.language)) <= 2


def _is_empty(sentence: Sentence) -> bool:
    substance = terms(sentence.text, sentence.language)
    if is_redacted(sentence.text):
        return len(substance) < 8 or sentence.has("credential")
    return not substance or (len(substance) == 1 and sentence.has("pointing"))
