"""Tells what is said of all projects, and cuts a sentence into the clauses that are remembered apart."""

from gitmem import patterns
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import names_something
from gitmem.distill.extract.wording import is_question

_PAUSE = patterns.pattern(r"[,;] | [—–-] |[，；]|(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])")


def is_global(sentence: Sentence) -> bool:
    """Whether the user speaks of all their work, or of themselves."""
    if sentence.has("everywhere"):
        # "Every project" may as well be a thing in the product, or a package in this repository.
        is_rule = sentence.has("all_mine") or _lays_down(sentence)
        return is_rule and not sentence.has("this_project")
    return sentence.has("myself") and not sentence.has("this_project")


def _lays_down(sentence: Sentence) -> bool:
    cue = sentence.language.cue("everywhere").search(sentence.words)
    assert cue
    parts = [sentence, sentence.without("lead"), sentence.part(cue.end()).without("lead")]
    if any(each.has("task") or each.has("product") for each in parts):
        return False
    cues = ("standing", "remember", "notice", "rule", "choice", "prohibition")
    return any(each.has(name) for each in parts for name in cues) or (
        not cue.start() and parts[2].has("order")
    )


def clauses(sentence: Sentence) -> list[Sentence]:
    """Split off the part of a sentence that is about all projects, or a second rule. Most stay whole."""
    sentence = before_question(sentence)
    language = sentence.language
    cue = language.cue("everywhere").search(sentence.words) or language.cue("myself").search(sentence.words)
    if cue is None or not (sentence.has("myself") or sentence.has("all_mine") or _lays_down(sentence)):
        return _separate_rules(sentence)
    breaks = list(language.cue("clause_break").finditer(sentence.words))
    cuts = [(found.start(), found.end()) for found in breaks]
    cuts += [(index, index + 1) for index, mark in enumerate(sentence.words) if mark in ";；"]
    if not sentence.has("everywhere"):
        cuts += [
            (found.start(), found.start()) for found in language.cue("employment").finditer(sentence.words)
        ]
    if _opens_clause(sentence, cue.start(), cue.end()):
        cuts.append((cue.start(), cue.start()))
    before = max((cut for cut in cuts if cut[1] <= cue.start()), default=(0, 0))
    end = len(sentence.text)
    after = min(
        (cut for cut in cuts if cut[0] > cue.end() + 3 * sentence.has("everywhere")), default=(end, end)
    )
    middle = _without_local_reason(sentence.part(before[1], after[0]))
    return [part for part in (sentence.part(0, before[0]), middle, sentence.part(after[1])) if part.text]


def before_question(sentence: Sentence) -> Sentence:
    """Return what is stated before a question, as in "We never use X, can you take it out?"."""
    if not is_question(sentence) or sentence.has("conditional"):
        return sentence
    start = 0
    for end in [*(found.end() for found in _PAUSE.finditer(sentence.words)), len(sentence.text)]:
        clause = sentence.part(start, end).without("lead")
        if clause.has("question") or clause.opens_with("request"):
            stated = sentence.part(0, start)
            return stated if len(stated.without("lead").text) > 8 else sentence
        start = end
    return sentence


def _opens_clause(sentence: Sentence, start: int, end: int) -> bool:
    """Whether the rule follows the cue, as in "..., in all my projects use uv"."""
    after = sentence.part(end)
    return (
        sentence.words[:start].rstrip().endswith((",", ":"))
        and len(after.text) > 4
        and not after.opens_with("reason")
    )


def _separate_rules(sentence: Sentence) -> list[Sentence]:
    """Split two rules in one sentence, so that one can be reversed without the other."""
    for found in sentence.language.cue("second_rule").finditer(sentence.words):
        first, second = sentence.part(0, found.start()), sentence.part(found.end())
        if first.without("lead").has("rule") and not second.has("refers_back"):
            return [first, second]
    return [sentence]


def _without_local_reason(clause: Sentence) -> Sentence:
    found = clause.language.cue("reason").search(clause.words)
    if found is None or not found.start():
        return clause
    rule, reason = clause.part(0, found.start()), clause.part(found.start())
    is_local = reason.has("this_project") or reason.has("definite") or names_something(reason)
    return rule if is_local and is_global(rule) else clause
