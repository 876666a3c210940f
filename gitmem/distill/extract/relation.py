"""Tells whether a new statement repeats an old one, or may be at odds with it.

Two statements are at odds when one is for what the other is against, or when they give one thing different values.
Only `is_same` is certain. The rest is a guess, unless the new statement itself announces the change.
"""

from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise, product
from pathlib import Path
from typing import Any, Literal

from gitmem import patterns
from gitmem.distill.extract.claims import Claim, Clause, Terms, claim
from gitmem.distill.extract.language import Language, english
from gitmem.distill.extract.terms import terms
from gitmem.distill.same import is_same, signs
from gitmem.terms import is_common, tokens

_ASIDE = 2  # how many other terms a clause may have, and still be only about the thing in question


@dataclass(frozen=True)
class Rivals:
    """A group of things of which a project picks one, with the words that only name what they all are."""

    words: str
    members: Terms
    topic: Terms
    broad: bool


@cache
def _data() -> dict[str, Any]:
    return patterns.read_toml(Path(__file__).parent / "rivals.toml")


@cache
def rivals(language: Language) -> list[Rivals]:
    """Return the groups in rivals.toml, as terms of this language."""
    return [
        Rivals(
            row["members"],
            frozenset(terms(row["members"], language)),
            frozenset(terms(row["topic"], english())),
            "broad" in row,
        )
        for row in _data()["rivals"]
    ]


@cache
def _light() -> Terms:
    return frozenset(terms(_data()["light"], english()))


def relate(new: str, old: str) -> Literal["same", "reverses", "unrelated"]:
    """Judge a statement against an earlier one. "Reverses" means that they may be at odds."""
    if is_same(new, old):
        return "same"
    pair = _Pair(claim(new), claim(old))
    if not pair.groups and pair.new.terms.isdisjoint(pair.old.terms):
        return "unrelated"
    has_same_signs = signs(new) == signs(old)
    if has_same_signs and pair.repeats():
        return "same"
    # ">= 500" against "< 500". Two bans never clash.
    differs_in_sign = (
        not has_same_signs and pair.new.wanted == pair.old.wanted == pair.new.terms | pair.old.terms
    )
    return "reverses" if differs_in_sign or pair.clashes() else "unrelated"


def announces_change(new: str, old: str) -> bool:
    """Whether a statement itself says that all of an earlier one has ended: "switch to yarn", or "yarn, not pnpm"."""
    return _Pair(claim(new), claim(old)).announces_change()


def kindred_words(statement: str) -> str:
    """Return words that a statement at odds with this one may have in their place: rivals and synonyms."""
    said = claim(statement)
    synonyms = said.language.synonyms
    meant = {synonyms[word] for word in tokens(statement) if word in synonyms}
    groups = (each.words for each in rivals(said.language) if each.members & said.terms and not each.broad)
    return " ".join([*groups, *(word for word, first in synonyms.items() if first in meant)])


def side_of(statement: str, name: str) -> Literal["for", "against", "dropped", ""]:
    """Return how a statement stands to a thing that it names. "Dropped" is against something that was in use."""
    said = claim(statement)
    own = terms(name, said.language)
    if not own or not (own <= said.wanted or own <= said.refused):
        return ""
    return "dropped" if own <= said.dropped else "against" if own <= said.refused else "for"


def are_rivals(one: str, other: str) -> bool:
    """Whether two tools do the same job, so that a project picks one of them."""
    both = terms(one, english()) | terms(other, english())
    return len(both) == 2 and any(both <= group.members for group in rivals(english()))


class _Pair:
    """A new claim beside an old one."""

    def __init__(self, new: Claim, old: Claim) -> None:
        self.new, self.old = new, old
        self.groups = [
            each for each in rivals(new.language) if each.members & new.terms and each.members & old.terms
        ]
        self.choices: Terms = frozenset().union(*(group.members for group in self.groups))
        self.topic: Terms = frozenset().union(*(group.topic for group in self.groups))
        self.implied = self.topic | _light()  # one statement may say these and the other not
        self.tools: Terms = frozenset().union(*(group.members for group in self.groups if not group.broad))
        self.names = new.names | old.names | self.tools
        # Long statements share a few words by chance.
        shorter = min(len(each.terms - self.implied - self.choices) for each in (new, old))
        self.are_alike = 3 * len(new.terms & old.terms - self.implied) + _ASIDE > shorter

    def repeats(self) -> bool:
        """Whether the new one adds nothing, and says most of the old."""
        new, old, implied = self.new, self.old, self.topic
        if (
            new.wanted & old.refused - old.setting
            or old.wanted & new.refused - new.setting
            or self._swaps_order()
        ):
            return False
        if bool(new.refused) != bool(old.refused) and not (
            new.wanted and new.wanted - implied == old.wanted - implied
        ):
            return False
        if new.refused and old.refused and not new.refused & old.refused:
            return False
        # "Use pnpm, never npm" only names the alternative to "Use pnpm". A longer ban is a rule of its own.
        names_alternative = not old.refused and len(new.refused - old.terms - implied - self.choices) <= 1
        added = new.terms - old.terms - implied - (new.refused if names_alternative else frozenset())
        omitted = old.wanted - new.terms - implied if new.wanted else old.refused - new.terms - implied
        shared = new.terms & old.terms
        narrower = omitted & old.setting if new.setting else frozenset()
        return bool(shared) and not added and 3 * len(omitted) <= len(shared) and len(narrower) <= 1

    def clashes(self) -> bool:
        """Whether they may be at odds. A lesson names things without choosing them, so it clashes with nothing."""
        new, old = self.new, self.old
        if new.is_lesson or old.is_lesson:
            return False
        is_opposite = self._swaps_order() or bool(new.refused) != bool(old.refused)
        if self._banned(new, old) or self._banned(old, new) or (new.terms == old.terms and is_opposite):
            return True
        return not new.is_addition and any(
            self._picks_rival(mine, theirs) or self._changes_value(mine, theirs)
            for mine, theirs in product(new.clauses, old.clauses)
        )

    def announces_change(self) -> bool:
        new, old = self.new, self.old
        if new.is_lesson or old.is_lesson or not new.is_final:
            return False
        if (named := new.dropped & self.names) and named <= new.modifiers:  # "we dropped some Kafka events"
            return False
        ended = self._banned(new, old)
        if new.is_change and not new.is_addition:
            ended += [
                theirs
                for mine, theirs in product(new.clauses, old.clauses)
                if mine.wanted & new.names and self._picks_rival(mine, theirs)
            ]
        parts = [
            clause for clause in old.clauses if clause.wanted - clause.scope or clause.wanted & new.refused
        ]
        if not parts:  # the old one is a ban
            return new.is_change and bool(self._banned(old, new)) and new.terms - self.implied <= old.terms
        # Whatever else the old one says would go with it.
        aside = _ASIDE if new.is_change else 1
        return all(clause in ended and len(self._rest(clause, new)) <= aside for clause in parts)

    def _swaps_order(self) -> bool:
        return bool(self.new.sequel and self.old.sequel) and self.new.sequel.isdisjoint(self.old.sequel)

    def _rest(self, clause: Clause, other: Claim) -> Terms:
        """Return what a clause is for, beyond what the other claim speaks of."""
        return clause.wanted - clause.setting - other.terms - self.implied - self.choices

    def _banned(self, ban: Claim, other: Claim) -> list[Clause]:
        """Return the clauses of `other` that want something which `ban` refuses."""
        return [
            theirs
            for mine, theirs in product(ban.clauses, other.clauses)
            if (
                core := mine.refused
                & ban.refused
                & theirs.wanted
                & other.wanted - self.implied - mine.setting
            )
            and self._applies(mine, ban, other, core)
            and self._is_central(core, theirs, mine, ban, other)
        ]

    def _applies(self, refusal: Clause, ban: Claim, other: Claim, core: Terms) -> bool:
        """Whether a refusal reaches what the other claim is about. "Never deploy on Friday" leaves deploying alone."""
        known = other.terms | self.implied
        scope = refusal.scope - self.implied - self.tools - core
        if scope - known and (not scope & known or self._substitutes(refusal, other.clauses)):
            return False
        if refusal.refused - refusal.scope - known:
            return False
        # "Store money as cents, never floats" is against floats only for money.
        context = (
            ban.wanted - self.implied - self.names
            if refusal.is_alternative and not core & self.choices
            else None
        )
        return not context or len(context) <= len(core) or bool(context & other.terms)

    def _is_central(self, core: Terms, clause: Clause, refusal: Clause, ban: Claim, other: Claim) -> bool:
        """Whether a clause chooses the thing, and does not just mention it."""
        if core & (other.names | self.tools) and refusal.is_change and not refusal.is_alternative:
            return True
        if not (self.are_alike or core & self.tools):
            return False
        if core <= clause.setting and not (core & self.names or clause.wanted & ban.wanted):
            return False
        if refusal.is_alternative and core & clause.subject and self._rest(clause, ban) - clause.subject:
            return False  # it describes the thing
        is_specific = len(core) > 1 or bool(core & self.names)
        return (
            len(self._rest(clause, ban)) <= (_ASIDE if is_specific else 1)
            or len(clause.wanted & ban.terms) > 2
        )

    def _picks_rival(self, mine: Clause, theirs: Clause) -> bool:
        """Whether they choose different things for one job."""
        new, old = self.new, self.old
        chosen, held = mine.wanted & new.wanted - old.wanted, theirs.wanted & old.wanted - new.wanted
        for group in self.groups:
            # "Public functions" and "private functions" are two things, and not two choices.
            choices = group.members - mine.subject - theirs.subject if group.broad else group.members
            if chosen & choices and held & choices and (self.are_alike or not group.broad):
                apart = group.members | (held & old.names - theirs.scope)
                if self._same_matter(mine, theirs, apart, needs_shared=group.broad):
                    return True
        # Things that are not known as rivals: both have names, and no known job tells them apart.
        if (
            not self.are_alike
            or max(len(chosen - new.names - self.implied), len(held - old.names - self.implied)) > 1
        ):
            return False
        chosen = chosen & new.names - mine.subject - new.modifiers
        held = held & old.names - theirs.subject - old.modifiers
        known = frozenset().union(*(group.members for group in rivals(new.language)))
        if not (chosen and held) or (chosen & known and held & known) or _numbers(chosen | held):
            return False
        # Then they differ in setting.
        has_choice = bool(mine.wanted & theirs.wanted & self.names - mine.subject)
        return not has_choice and self._same_matter(mine, theirs, chosen | held)

    def _changes_value(self, mine: Clause, theirs: Clause) -> bool:
        """Whether they give one thing different numbers, or different ends to a sentence that has room for one."""
        new, old = self.new, self.old
        chosen, held = mine.wanted & new.wanted - old.terms, theirs.wanted & old.wanted - new.wanted
        if not (chosen and held) or new.labels != old.labels:
            return False
        if new.versioned - old.terms and old.versioned - new.terms and not self.groups:
            return False
        if _numbers(chosen) and _numbers(held):
            units = self.choices - self.names
            # "Port 5001 for team 1" and "port 5002 for team 2": one of two numbers says which thing is meant.
            is_one = mine.is_change or min(len(_numbers(chosen)), len(_numbers(held))) == 1
            # "Has 3 replicas" counts something of which "runs on port 80" says nothing.
            counted = {
                noun for number, noun in pairwise(mine.order) if number in _numbers(chosen) & new.modifiers
            }
            is_one = is_one and not (mine.is_change and counted - old.terms - self.choices)
            if self.are_alike and is_one and self._same_matter(mine, theirs, _numbers(chosen | held) | units):
                return True
        if not self.are_alike or max(len(chosen), len(held)) > _ASIDE + 1:
            return False
        if len(mine.slot) > 1 and mine.slot == theirs.slot:
            return mine.wanted & theirs.wanted <= mine.slot
        if (chosen | held) & (mine.scope | theirs.scope):
            return False
        is_one_choice = new.is_exclusive or (mine.is_change and bool(mine.setting))
        return is_one_choice and bool(mine.scope) and mine.scope == theirs.scope

    def _same_matter(self, mine: Clause, theirs: Clause, apart: Terms, needs_shared: bool = True) -> bool:
        """Whether two clauses are about one thing, their choices `apart`. A narrower new one is only an exception."""
        left_out = apart | self.implied
        said, held = ((each.wanted | each.scope) - left_out for each in (mine, theirs))
        shared, is_change = said & held, mine.is_change
        if mine.scope - left_out - self.old.terms and (
            not mine.scope & shared or theirs.scope - left_out - self.new.terms
        ):
            return False
        if not shared:
            is_general = is_change or not theirs.scope - left_out
            # A bare choice, such as "Use yarn", holds for every job. A fragment of a longer sentence does not.
            is_bare = (not said and (is_change or mine is self.new.clauses[0])) or (
                not held and theirs is self.old.clauses[0]
            )
            return not needs_shared and is_general and is_bare
        is_telling = (
            len(shared) > 1 or said == held or bool(shared & self.names) or not is_common(min(shared))
        )
        if said <= held or held <= said:
            return is_telling and (is_change or len(said ^ held) <= len(shared) + _ASIDE)
        if is_change:
            return is_telling
        return len(shared) >= min(
            len(said - held), len(held - said)
        ) + needs_shared and not self._substitutes(mine, (theirs,), left_out)

    def _substitutes(self, mine: Clause, others: tuple[Clause, ...], apart: Terms = frozenset()) -> bool:
        """Whether each has a word of its own in the same place, as "billing service" and "search service" do."""
        shared = self.new.terms & self.old.terms

        def gaps(clause: Clause) -> set[tuple[str, str]]:
            kept = (term for term in clause.order if term not in apart and term not in self.implied)
            outline = (term for term, _ in groupby(term if term in shared else "" for term in kept))
            return {pair for pair in pairwise(outline) if "" in pair}

        return any(gaps(mine) & gaps(other) for other in others)


def _numbers(found: Terms) -> Terms:
    return frozenset(term for term in found if term[0].isdigit())
