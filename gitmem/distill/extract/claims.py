"""What a statement is for and against, as sets of terms."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from gitmem import patterns
from gitmem.distill.extract.language import Language, detect, english
from gitmem.distill.extract.terms import comparable, terms
from gitmem.model import MAX_STATEMENT

_SENTENCE = patterns.pattern(r"[.!?](?:\s|$)|[。！？]")
_CLAUSE = patterns.pattern(r"[,;:](?:\s|$)|[，；：、()—]| - ")


@dataclass(frozen=True)
class Claim:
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
    """Things of which a project picks one, and words that only name what they all are."""

    members: frozenset[str]
    topic: frozenset[str]
    broad: bool


@cache
def rivals(language: Language) -> list[Rivals]:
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
    """The words of a label that come before anything is filled in."""
    words = label.partition("{")[0].lower().strip(" `")
    return words.rstrip(":： ") if len(words) > 8 else words


def _subject(clause: str, language: Language) -> str:
    about = language.cue("about").search(clause)
    return "" if about is None else clause[about.end() :] if language.spaced else about[0]


def _clauses(text: str, language: Language) -> list[str]:
    """The clauses that instruct. Reasons, and background beside an instruction, are left out."""
    found = [each.strip() for each in _SENTENCE.split(text) if each.strip()]
    cues = ("rule", "choice", "decided", "prohibition", "change", "norm", "standing")
    instructing = [each for each in found if any(language.cue(cue).search(each) for cue in cues)]
    clauses = []
    for sentence in instructing or found:
        reason = language.cue("reason").search(sentence, 1)
        if reason and language.cue("reason_first").fullmatch(reason[0]):
            sentence = sentence[reason.end() :] or sentence
        elif reason:
            sentence = sentence[: reason.start()]
        first, *others = _CLAUSE.split(sentence)
        # "Use pnpm, npm breaks the lock file" gives its reason with no word for it.
        clauses += [first, *(each for each in others if not language.cue("complaint").search(each.strip()))]
    return clauses


def _sides(clause: str, language: Language) -> tuple[set[str], set[str], set[str]]:
    """Terms that the clause is for, is against, and gives up."""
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
