"""Finds the statements of one set that repeat or contradict those of another, without comparing every pair."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from gitmem.distill.same import normal_form
from gitmem.distill.team import Overlap, overlap_of
from gitmem.model import digest
from gitmem.store.json_cache import JsonCache
from gitmem.terms import keywords

Pair = tuple[str, str, Overlap]

_VERSION = 1  # raise it when the same statements would be judged otherwise
_MOST_COMPARED = 6  # for each statement
_TOO_COMMON = 300  # statements; a word that more of them have leads nowhere


def between(ones: Collection[str], others: Collection[str]) -> Iterator[Pair]:
    """Yield each of `ones` with each of `others` that it repeats or reverses. Within one set, a pair comes once."""
    if not ones or not others:
        return
    few, many = sorted((ones, others), key=len)
    keys = {text: _keys(text) for text in {*few, *many}}
    by_form: dict[str, list[str]] = defaultdict(list)
    by_key: dict[str, list[str]] = defaultdict(list)

    def add(text: str) -> None:
        by_form[normal_form(text)].append(text)
        for key in keys[text]:
            by_key[key].append(text)

    for text in sorted(many) if few is not many else ():
        add(text)
    for text in sorted(few):
        own, identical = keys[text], by_form.get(normal_form(text), [])
        shared = Counter(chain(*(by_key[key] for key in sorted(own) if len(by_key[key]) <= _TOO_COMMON)))
        near = [
            other
            for other, _ in shared.most_common(_MOST_COMPARED + len(identical))
            if other not in identical and 3 * len(own & keys[other]) >= min(len(own), len(keys[other]))
        ]
        for other in [*identical, *near]:
            one, two = (text, other) if few is ones else (other, text)
            if relation := "identical" if other in identical else overlap_of(one, two):
                yield one, two, relation
        if few is many:
            add(text)


def between_cached(cache: Path, project: str, ones: Collection[str], others: Collection[str]) -> list[Pair]:
    """Do as `between` does, but compare only the statements that are new since the last call for this project."""
    first, second = ({digest(text): text for text in texts} for texts in (ones, others))
    saved = JsonCache(cache, f"team/{digest(project)}", str(_VERSION))
    old: tuple[list[str], list[str], list[Pair]] = saved.read() or ([], [], [])
    known, known_others = set(old[0]), set(old[1]) & second.keys()
    if new_others := [text for key, text in second.items() if key not in known_others]:
        known &= first.keys()  # those of another checkout will not have met the new ones
    new = [text for key, text in first.items() if key not in known]
    found = [*between(new, others), *between([first[key] for key in known & first.keys()], new_others)]
    pairs = [(one, other, kind) for one, other, kind in old[2] if one in known and other in known_others]
    pairs += [(digest(one), digest(other), kind) for one, other, kind in found]
    if new or new_others:
        saved.write([sorted(known | first.keys()), sorted(second), pairs])
    return [(first[one], second[other], kind) for one, other, kind in pairs if one in first]


def _keys(text: str) -> set[str]:
    """Return a statement's words, and a key for each group of rival tools that it names one of."""
    words, groups = keywords(text), _groups()
    return {*words, *(group for word in words for group in groups.get(word, ()))}


@cache
def _groups() -> dict[str, list[str]]:
    from gitmem.distill.extract.language import english
    from gitmem.distill.extract.relation import rivals

    groups: dict[str, list[str]] = defaultdict(list)
    for number, group in enumerate(rivals(english())):
        for member in group.members:
            groups[member].append(f"rivals {number}")
    return groups
