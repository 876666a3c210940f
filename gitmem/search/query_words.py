"""Which words of a query carry its meaning, and the forms in which each may be stored."""

import re

from gitmem.index.terms import any_of, is_unspaced

FILLER = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d
    did do does doing during each for from had has have having he her here hers him his how i if in into is it its
    just ll m me more most my of on or other our out over re s she should so some such t than that the their them
    then there these they this those through to too up us ve very was we were what when where which while who whom
    whose why will with would you your
    а бы был была было были в во вы где да для до если же за зачем и из или к как какая какие какой когда кто ли мы
    на не но о об он она они от по почему при с так то у что это я
    什么 为什 怎么 我们 如何 的 了 吗 是""".split()  # noqa: SIM905
)
_RUSSIAN_ENDINGS = sorted(
    """а я о е ы и у ю ь й ом ем ой ей ою ею ам ям ах ях ов ев ами ями ия ие ии ию ий ием ией иям иях иями ья ье ью
    ый ая яя ое ее ые ого его ому ему ым им ых их ую юю ыми ими ть ти ать ять ить еть ет ут ют ит ат ят ешь ишь
    ете ите ает ают аем ал ала ало али ил ила ило или ел ела ело ели ует уют уем уй уйте овать овал овали""".split(),  # noqa: SIM905
    key=len,
    reverse=True,
)
_CYRILLIC = re.compile("[а-яё]{3,}")
_PARTICLES = re.compile("[\u3040-\u309f]+")
_SHORTEST_ROOT = 3


def meaningful(words: list[str]) -> list[str]:
    """Each once and without filler, unless there is nothing else."""
    kept = [word for word in words if word not in FILLER and not _PARTICLES.fullmatch(word)]
    return list(dict.fromkeys(kept or words))


def root(word: str) -> str:
    """A Russian word without its ending. SQLite stems only English."""
    if not _CYRILLIC.fullmatch(word):
        return word
    word = word.replace("ё", "е")
    roots = (word.removesuffix(ending) for ending in _RUSSIAN_ENDINGS if word.endswith(ending))
    return next((found for found in roots if len(found) >= _SHORTEST_ROOT), word)


def in_any_form(word: str) -> str:
    """As an FTS5 query."""
    if len(word) == 1 and is_unspaced(word):
        return f'"{word}"*'
    if _CYRILLIC.fullmatch(word):
        stem = root(word)
        return any_of([word, stem, *(stem + ending for ending in _RUSSIAN_ENDINGS)])
    return f'"{word}"'


def in_a_row(words: list[str]) -> str:
    """As an FTS5 query."""
    return f'"{" ".join(words)}"'
