"""Tells whether a new statement repeats or reverses an old one. In doubt it is "unrelated", which loses nothing."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Literal

from gitmem import patterns
from gitmem.distill.extract.language import Language, detect, english
from gitmem.distill.extract.terms import comparable, terms
from gitmem.distill.same import is_same, signs
from gitmem.model import MAX_STATEMENT

_SENTENCE = patterns.pattern(r"[.!?](?:\s|$)|[。！？]")
_CLAUSE = patterns.pattern(r"[,;:](?:\s|$)|[，；：、()—]| - ")
Terms = frozenset[str]


@dataclass(frozen=True)
class Claim:
    """What a statement is for and against, as sets of terms."""

    wanted: frozenset[str]
    refused: frozenset[str]
    dropped: frozenset[str]  # the part of `refused` that is said to have been in use
    subject: frozenset[str]  # what follows "for", "in" and the like
    labels: tuple[str, ...]  # numbers that name a thing ("worker 2") and are no value
    sequel: frozenset[str]  # what follows "before" or "after"
    is_change: bool
    is_lesson: bool
    is_exclusive: bool  # it leaves room for one choice only: a decision, or "the branch is X"

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.wanted | self.refused


@dataclass(frozen=True)
class Rivals:
    """A group of things of which a project picks one, with the words that only name what they all are."""

    members: frozenset[str]
    topic: frozenset[str]
    broad: bool


@cache
def rivals(language: Language) -> list[Rivals]:
    """Return the groups in rivals.toml, as terms of this language."""
    data = patterns.read_toml(Path(__file__).parent / "rivals.toml")
    return [
        Rivals(
            frozenset(terms(row["members"], language)),
            frozenset(terms(row["topic"], english())),
            "broad" in row,
        )
        for row in data["rivals"]
    ]


@lru_cache(maxsize=2048)
def claim(statement: str) -> tuple[Claim, Language]:
    """Analyse a statement, leaving its reasons aside, and tell its language."""
    text = comparable(statement[: 2 * MAX_STATEMENT])
    language = detect(text)
    clauses = _clauses(language.cue("inessential").sub(" ", text).strip(" ,:"), language)
    sides = [_sides(clause, language) for clause in clauses]
    kept, against, dropped = (frozenset(term for each in sides for term in each[side]) for side in range(3))
    setting = language.cue("setting").match(text)
    about = [setting[0]] if setting else [_subject(clause, language) for clause in clauses]
    return Claim(
        wanted=kept - dropped,
        refused=(against - kept) | dropped,
        dropped=dropped,
        subject=frozenset(terms(" ".join(about), language)),
        labels=tuple(language.cue("numbered").findall(text)),
        sequel=frozenset(terms(" ".join(language.cue("sequence").split(text)[1:]), language)) & kept,
        is_change=language.cue("change").search(text) is not None,
        is_lesson=language.cue("cause").search(text) is not None
        or any(_opening(language.labels[name]) in text for name in ("problem", "fix", "proof", "dead_end")),
        is_exclusive=bool(setting or language.cue("decided").search(text)),
    ), language


def _opening(label: str) -> str:
    """Return the words of a label that come before anything is filled in."""
    words = label.partition("{")[0].lower().strip(" `")
    return words.rstrip(":： ") if len(words) > 8 else words


def _subject(clause: str, language: Language) -> str:
    about = language.cue("about").search(clause)
    return "" if about is None else clause[about.end() :] if language.spaced else about[0]


def _clauses(text: str, language: Language) -> list[str]:
    """Return the clauses that instruct. Reasons, and background beside an instruction, are left out."""
    found = [each.strip() for each in _SENTENCE.split(text) if each.strip()]
    cues = ("rule", "choice", "decided", "prohibition", "change", "norm", "standing")
    instructing = [each for each in found if any(language.cue(cue).search(each) for cue in cues)]
    clauses = []
    for sentence in instructing or found:
        reason = language.cue("reason").search(sentence, 1)
        if reason and sentence.startswith(":", reason.end()):
            reason = None  # a heading, such as "Things to avoid:", and the instruction is still to come
        if reason and language.cue("reason_first").fullmatch(reason[0]):
            sentence = sentence[reason.end() :] or sentence
        elif reason:
            sentence = sentence[: reason.start()]
        first, *others = _CLAUSE.split(sentence)
        # "Use pnpm, npm breaks the lock file" gives its reason with no word for it.
        clauses += [first, *(each for each in others if not language.cue("complaint").search(each.strip()))]
    return clauses


def _sides(clause: str, language: Language) -> tuple[set[str], set[str], set[str]]:
    """Return the terms that a clause is for, is against, and gives up."""
    for cue, side in (("giving_up", 2), ("negation", 1)):
        found = language.cue(cue).search(clause)
        if found is None:
            continue
        before, after = clause[: found.start()], clause[found.end() :]
        if language.cue("negates_backward").search(found[0]):
            before, after = after, before
        elif turn := language.cue("in_favour").search(after):
            before, after = f"{before} {after[turn.end() :]}", after[: turn.start()]
        sides: tuple[set[str], set[str], set[str]] = (terms(before, language), set(), set())
        sides[side].update(terms(after, language))
        return sides
    return terms(clause, language), set(), set()


def relate(new: str, old: str) -> Literal["same", "reverses", "unrelated"]:
    """Judge by what each statement is for and against. Only `is_same` is certain: the rest is a guess."""
    if is_same(new, old):
        return "same"
    (said, language), (held, _) = claim(new), claim(old)
    groups = [each for each in _rivals_in(said.terms, language) if each.members & held.terms]
    if not groups and said.terms.isdisjoint(held.terms):
        return "unrelated"
    implied = frozenset(term for group in groups for term in group.topic)
    choices = frozenset(term for group in groups for term in group.members)
    if _repeats(said, held, implied, choices) and signs(new) == signs(old):
        return "same"
    reverses = not (said.is_lesson or held.is_lesson) and (
        _gives_up(said, held, implied, choices)
        or _flips(said, held, implied, choices)
        or _changes_value(said, held)
        or _replaces(said, held)
        or any(_picks_rival(said, held, group) for group in groups)
    )
    return "reverses" if reverses else "unrelated"


def announces_change(new: str, old: str) -> bool:
    """Whether a statement that reverses another says so itself: "switch to yarn", or "yarn, not pnpm"."""
    (said, _), (held, _) = claim(new), claim(old)
    return bool(said.refused & held.wanted) or (said.is_change and not _changes_value(said, held))


def side_of(statement: str, name: str) -> Literal["for", "against", "dropped", ""]:
    """Return how a statement stands to a thing that it names. "Dropped" is against something that was in use."""
    said, language = claim(statement)
    own = terms(name, language)
    if not own or not (own <= said.wanted or own <= said.refused):
        return ""
    return "dropped" if own <= said.dropped else "against" if own <= said.refused else "for"


def are_rivals(one: str, other: str) -> bool:
    """Whether two tools do the same job, so that a project picks one of them."""
    both = terms(one, english()) | terms(other, english())
    return len(both) == 2 and any(both <= group.members for group in rivals(english()))


@lru_cache(maxsize=64)
def _rivals_in(said: Terms, language: Language) -> list[Rivals]:
    return [each for each in rivals(language) if each.members & said]


def _repeats(new: Claim, old: Claim, implied: Terms, choices: Terms) -> bool:
    """Whether the new one adds nothing, and says most of the old."""
    if new.wanted & old.refused and old.wanted & new.refused:
        return False
    if new.sequel and old.sequel and not new.sequel & old.sequel:
        return False
    if bool(new.refused) != bool(old.refused) and not (
        new.wanted and new.wanted - implied == old.wanted - implied
    ):
        return False
    if new.refused and old.refused and not new.refused & old.refused:
        return False
    # "Use pnpm, never npm" only names the alternative to "Use pnpm". A longer ban is a rule of its own.
    names_alternative = not old.refused and len(new.refused - old.terms - implied - choices) <= 1
    added = new.terms - old.terms - implied - (new.refused if names_alternative else frozenset())
    omitted = old.wanted - new.terms - implied if new.wanted else old.refused - new.terms - implied
    shared = new.terms & old.terms
    narrower = omitted & old.subject if new.subject else frozenset()
    return bool(shared) and not added and 3 * len(omitted) <= len(shared) and len(narrower) <= 1


def _same_matter(new: Claim, old: Claim, apart_from: Terms) -> bool:
    """Whether, their choices aside, both are about one thing. A narrower new rule is only an exception."""
    mine, theirs = new.terms - apart_from, old.terms - apart_from
    if mine <= theirs:
        return 2 * len(mine) >= len(theirs) or (
            new.is_change and (bool(mine) or not old.subject - apart_from)
        )
    subject, old_subject = new.subject - apart_from, old.subject - apart_from
    if subject and old_subject and subject <= old_subject:
        return new.is_change or subject == old_subject
    return new.is_change and bool(old_subject) and old_subject <= mine


def _gives_up(new: Claim, old: Claim, implied: Terms, choices: Terms) -> bool:
    """Whether the new one abandons what the old one chose, and not just for some other job."""
    if not new.dropped or not new.dropped <= old.wanted:
        return False
    central = bool(new.dropped & choices) or 3 * len(new.dropped) >= len(old.wanted)
    elsewhere = new.subject - implied and old.subject and not new.terms & old.subject
    return central and not elsewhere


def _flips(new: Claim, old: Claim, implied: Terms, choices: Terms) -> bool:
    """Whether one is for what the other is against."""
    flipped = (new.refused & old.wanted) | (new.wanted & old.refused)
    if not flipped or (choices and not flipped & choices):
        return False
    # "Never deploy on Friday" is not against "deploy with Helm": all that is refused must have been wanted.
    overturns = bool(new.refused) and new.refused - implied <= old.wanted | (old.refused - choices)
    allows = bool(old.refused) and old.refused - implied <= new.wanted | choices
    if overturns and (allows or (new.wanted & old.wanted and old.wanted <= new.terms)):
        return True
    if overturns and flipped - old.subject and not new.subject - old.terms - implied:
        unmentioned = old.wanted - new.terms - implied - choices
        return new.is_change or len(unmentioned) <= (1 if new.wanted else 0)
    return allows and not new.refused and not new.terms - old.terms - implied - choices


def _changes_value(new: Claim, old: Claim) -> bool:
    """Whether they differ in one number only."""
    values, old_values = (frozenset(t for t in each.wanted if t[0].isdigit()) for each in (new, old))
    mine, theirs = new.wanted - values, old.wanted - old_values
    if new.labels != old.labels or not (values - old_values and old_values - values and mine):
        return False
    if len(values - old_values) > 1:
        return False
    return mine == theirs or (
        mine <= theirs and len(mine) >= (len(theirs) / 2 if new.is_change else max(2, len(theirs) - 1))
    )


def _replaces(new: Claim, old: Claim) -> bool:
    """Whether it is like "switch to X for Y" against "use Z for Y", where X and Z are not known rivals."""
    chosen, old_chosen = new.wanted - new.subject, old.wanted - old.subject
    if not (new.is_change or new.is_exclusive) or not new.subject or new.subject != old.subject:
        return False
    return 0 < len(chosen - old_chosen) <= 2 and 0 < len(old_chosen - chosen) <= 2


def _picks_rival(new: Claim, old: Claim, group: Rivals) -> bool:
    chosen, old_chosen = new.wanted & group.members, old.wanted & group.members
    if not chosen or not old_chosen or chosen & old_chosen:
        return False
    tools = frozenset(term for each in rivals(english()) for term in each.members)
    apart_from = group.members | group.topic | (tools & old.wanted - old.subject)
    if group.broad and not (new.terms & old.terms) - apart_from:
        return False
    return _same_matter(new, old, apart_from)
