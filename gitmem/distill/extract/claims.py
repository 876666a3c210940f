"""Takes a statement apart into what it is for, what it is against, and where that applies."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from gitmem import patterns
from gitmem.distill.extract.language import Language, detect
from gitmem.distill.extract.subjects import tools
from gitmem.distill.extract.terms import comparable, terms
from gitmem.model import MAX_STATEMENT

Terms = frozenset[str]

_SENTENCE = patterns.pattern(r"[.!?](?:\s|$)|[。！？]")
_CLAUSE = patterns.pattern(r"[,;:](?:\s|$)|[，；：、()—]| - ")
# Code, a path, a version, or a capital that does not begin a sentence.
_NAME = patterns.pattern(
    r"""`[^`]{1,80}` | \S*(?:[a-z][A-Z]|\w[_./+\#]\w|\w/|[a-zA-Z][+\#])\S*
      | (?<=[\w,;]\ )(?!I\b|[A-Z]{2,6}\b)[A-Z][\w-]*""",
    re.VERBOSE,
)
_NUMBERED = patterns.pattern(r"(?:^|(?<![\w-])([a-z]+)[ _#-]+)(\d+)(?![\w%/]|[.,]\d)(?= ?(\w*))")
_VERSIONED = patterns.pattern(r"\b([^\W\d]+) v?\d+\.\d")


@dataclass(frozen=True)
class Clause:
    """One clause of a statement, as sets of terms."""

    wanted: Terms
    refused: Terms
    subject: Terms  # what comes before its verb
    setting: Terms  # what follows "for", "in" and the like
    slot: Terms  # the thing that it gives one value, as in "uploads go to S3", with the word before the value
    order: tuple[str, ...]  # its terms as they were said
    is_change: bool
    gives_up: bool = False  # what it refuses is said to have been in use
    is_alternative: bool = False  # it refuses a thing only in favour of another: "cents, not floats"

    @property
    def scope(self) -> Terms:
        """Where it applies."""
        return self.subject | self.setting


@dataclass(frozen=True)
class Claim:
    """What a whole statement says, leaving its reasons aside."""

    language: Language
    clauses: tuple[Clause, ...]
    wanted: Terms
    refused: Terms
    dropped: Terms  # the part of `refused` that is given up
    names: Terms  # of tools, code and the like
    labels: tuple[str, ...]  # numbers that name a thing ("worker 2") and are no value
    versioned: Terms  # the things that it gives a version of, as in "firmware 4.2"
    modifiers: Terms  # the words that only say which thing is meant, as in "the Oslo office"
    sequel: Terms  # what follows "before" or "after"
    is_change: bool
    is_addition: bool  # it says that it holds beside what held before
    is_final: bool  # it is not put off, limited in time, or said with a condition
    is_lesson: bool
    is_exclusive: bool  # it leaves room for one choice only: a decision, or "the branch is X"

    @cached_property
    def terms(self) -> Terms:
        return self.wanted | self.refused

    @cached_property
    def setting(self) -> Terms:
        return frozenset().union(*(clause.setting for clause in self.clauses))


@lru_cache(maxsize=4096)
def claim(statement: str) -> Claim:
    """Analyse a statement."""
    statement = statement[: 2 * MAX_STATEMENT]
    whole = comparable(statement)
    language = detect(whole)
    text = language.rewrite("comparisons", language.cue("inessential").sub(" ", whole))
    clauses: list[Clause] = []
    instructions = _instructions(" ".join(text.split()).strip(" ,:"), language)
    neighbours = (pair for sentence in instructions for pair in pairwise(sentence.split()))
    for sentence in instructions:
        before = None
        for part in _parts(sentence, language):
            clauses.append(before := _clause(part, before, language))
    kept = frozenset().union(*(clause.wanted for clause in clauses))
    against = frozenset().union(*(clause.refused for clause in clauses))
    dropped = frozenset().union(*(each.refused - each.setting for each in clauses if each.gives_up))
    dropped -= kept - frozenset().union(*(clause.subject for clause in clauses if clause.refused))
    named = [*_NAME.findall(statement), *tools().intersection(whole.replace(",", " ").rstrip(".").split())]
    openings = (_opening(language.labels[name]) for name in ("problem", "fix", "proof", "dead_end"))
    return Claim(
        language,
        tuple(clauses),
        wanted=kept - dropped,
        refused=(against - kept) | dropped,
        dropped=dropped,
        names=_terms(" ".join(named), language),
        labels=_labels(text, language),
        versioned=_terms(" ".join(_VERSIONED.findall(text)), language),
        modifiers=_terms(
            " ".join(one for one, then in neighbours if _modifies(one, then, language)), language
        ),
        sequel=_terms(" ".join(language.cue("sequence").split(text)[1:]), language) & kept,
        is_change=language.cue("change").search(text) is not None,
        is_addition=language.cue("addition").search(text) is not None,
        is_final=language.cue("not_for_good").search(whole) is None,
        is_lesson=language.cue("cause").search(text) is not None or any(each in text for each in openings),
        is_exclusive=bool(language.cue("setting").match(text) or language.cue("decided").search(text)),
    )


def _terms(text: str, language: Language) -> Terms:
    return frozenset(terms(text, language))


def _labels(text: str, language: Language) -> tuple[str, ...]:
    if "measuring" not in language.cue_names:
        return ()
    return tuple(
        number
        for noun, number, following in _NUMBERED.findall(text)
        if (terms(noun, language) if noun else not following)
        and not (
            language.synonyms.get(noun, noun) in tools()
            or language.cue("measuring").fullmatch(noun)
            or language.cue("unit").fullmatch(following)
        )
    )


def _modifies(word: str, following: str, language: Language) -> bool:
    return word[-1] not in ",;:." and following.isascii() and bool(terms(following, language))


def _opening(label: str) -> str:
    """Return the words of a label that come before anything is filled in."""
    words = label.partition("{")[0].lower().strip(" `")
    return words.rstrip(":： ") if len(words) > 8 else words


def _instructions(text: str, language: Language) -> list[str]:
    """Return the sentences that instruct, without their reasons. Background beside an instruction is left out."""
    found = [each.strip() for each in _SENTENCE.split(text) if each.strip()]
    cues = ("rule", "choice", "decided", "prohibition", "change", "norm", "standing")
    instructing = [each for each in found if any(language.cue(cue).search(each) for cue in cues)]
    kept = []
    for sentence in instructing or found:
        reason = language.cue("reason").search(sentence, 1)
        if not reason or sentence.startswith(":", reason.end()):  # a heading, such as "Things to avoid:"
            kept.append(sentence)
        elif language.cue("reason_first").fullmatch(reason[0]):
            kept.append(sentence[reason.end() :] or sentence)
        else:
            kept.append(sentence[: reason.start()])
    return kept


def _parts(sentence: str, language: Language) -> list[str]:
    first, *others = map(str.strip, _CLAUSE.split(sentence))
    # "Use pnpm, npm breaks the lock file" gives its reason with no word for it.
    return [first, *(each for each in others if each and not language.cue("complaint").search(each))]


def _clause(text: str, before: Clause | None, language: Language) -> Clause:
    """Read a clause. One that does not say where it applies takes that from the clause `before`."""
    verb, about = language.cue("predicate").search(text), language.cue("about").search(text)
    setting = "" if about is None else text[about.end() :] if language.spaced else about[0]
    order = tuple(term for word in text.split() for term in sorted(terms(word, language)))
    opening = language.cue("article").match(text)
    subject = _terms(text[: verb.start()] if verb else opening[0] if opening else "", language)
    head = language.cue("slot").match(text)
    slot = _terms(head[0], language) | {head[0].split()[-1].removesuffix("s")} if head else frozenset()
    is_change = language.cue("change").search(text) is not None
    clause = Clause(
        _terms(text, language), frozenset(), subject, _terms(setting, language), slot, order, is_change
    )
    giving_up = language.cue("giving_up").search(text)
    if found := giving_up or language.cue("negation").search(text):
        lead, rest, favoured = text[: found.start()], text[found.end() :], ""
        if language.cue("negates_backward").search(found[0]):
            lead, rest = rest, lead
        elif turn := language.cue("in_favour").search(rest):
            rest, favoured = rest[: turn.start()], rest[turn.end() :]
        if language.cue("omitting").match(rest.strip()):  # "never skip the linter"
            return replace(clause, wanted=_terms(language.cue("omitting").sub(" ", text), language))
        if terms(lead, language) and terms(rest, language) <= clause.setting - terms(
            lead, language
        ):  # "Jest is gone", "docstrings are not needed"
            lead, rest, before = "", f"{lead} {rest}", None
        wanted = _terms(f"{lead} {favoured}", language)
        is_bare = bool(before and before.wanted) and not (wanted or giving_up)
        is_alternative = is_bare or bool(wanted - subject and not giving_up)
        clause = replace(
            clause,
            wanted=wanted,
            refused=_terms(rest, language),
            gives_up=bool(giving_up),
            is_alternative=is_alternative,
            setting=clause.setting & (wanted | _terms(rest, language)),
        )
    if before is None or clause.scope:
        return clause
    # As in "For tests, ...".
    is_heading = before.wanted <= before.setting and not before.refused and len(before.wanted) <= 3
    return (
        replace(clause, subject=before.subject, setting=before.setting)
        if is_heading or clause.is_alternative
        else clause
    )
