"""The stemmer, which reduces the forms of a word to one string. Use it through `gitmem.terms`.

English follows Porter's algorithm (1980), with common irregular verbs added. Russian loses its endings.
It is written here because the prompt hook runs without site-packages. A change needs a new `terms.VERSION`.
"""

from functools import lru_cache

_LONGEST_WORD = 40

_IRREGULAR = """began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build came:come
caught:catch children:child chose:choose chosen:choose drawn:draw drew:draw driven:drive drove:drive felt:feel
forgot:forget forgotten:forget found:find froze:freeze frozen:freeze gave:give grew:grow grown:grow heard:hear
held:hold hid:hide hidden:hide hung:hang kept:keep knew:know known:know lost:lose meant:mean met:meet
overridden:override overwritten:overwrite overwrote:overwrite paid:pay ran:run rebuilt:rebuild rewritten:rewrite
rewrote:rewrite saw:see seen:see sent:send shown:show slept:sleep sold:sell spent:spend spoke:speak stuck:stick
taken:take taught:teach threw:throw thrown:throw told:tell took:take written:write wrote:write"""

# Porter's steps 2, 3 and 4, as suffix:replacement, each with the least measure that the rest must have.
_SUFFIXES = (
    (
        """ational:ate tional:tion enci:ence anci:ance izer:ize bli:ble alli:al entli:ent eli:e ousli:ous
        ization:ize ation:ate ator:ate alism:al iveness:ive fulness:ful ousness:ous aliti:al iviti:ive
        biliti:ble logi:log""",
        1,
    ),
    ("icate:ic ative: alize:al iciti:ic ical:ic ful: ness:", 1),
    ("al: ance: ence: er: ic: able: ible: ant: ement: ment: ent: ion: ou: ism: ate: iti: ous: ive: ize:", 2),
)

_RUSSIAN_ENDINGS = """а я о е ы и у ю ь й ом ем ой ей ою ею ам ям ах ях ов ев ами ями ия ие ии ию ий ием ией иям
иях иями ья ье ью ый ая яя ое ее ые ого его ому ему ым им ых их ую юю ыми ими ть ти ать ять ить еть ет ут ют ит
ат ят ешь ишь ете ите ает ают аем ал ала ало али ил ила ило или ел ела ело ели ует уют уем уй уйте овать овал
овали ся сь"""
_SHORTEST_RUSSIAN_STEM = 3


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in pairs.split())


_BASE_FORMS = _table(_IRREGULAR)
_STEPS = [(table := _table(pairs), tuple(table), least) for pairs, least in _SUFFIXES]
_RUSSIAN = frozenset(_RUSSIAN_ENDINGS.split())
_SHAPES = bytes(ord("v" if chr(byte) in "aeiou" else "y" if chr(byte) == "y" else "c") for byte in range(256))


@lru_cache(maxsize=32_768)
def stem(token: str) -> str:
    """Return the stem of a lower-case token, without accents. A stem need not be a word."""
    if not token.isascii():
        token = without_accents(token)
    if not 2 < len(token) <= _LONGEST_WORD:
        return token
    if token.isascii():
        return _english(_BASE_FORMS.get(token, token))
    return _russian(token) if "а" <= token[0] <= "я" else token


@lru_cache(maxsize=32_768)
def base_form(token: str) -> str:
    """Return what the inflections of an English word share. Unlike a stem, it keeps endings such as -ion and -ive."""
    if not (token.isascii() and 2 < len(token) <= _LONGEST_WORD):
        return token
    return _without_silent_e(_without_inflection(_BASE_FORMS.get(token, token)))


def without_accents(token: str) -> str:
    """Remove the accents of Latin letters and of ё. In other scripts an accent makes another letter."""
    return "".join(map(_without_accent, token))


def _without_accent(letter: str) -> str:
    if "\xc0" <= letter < "\u0250" or "\u1e00" <= letter < "\u1f00" or letter == "ё":
        import unicodedata

        return unicodedata.normalize("NFD", letter)[0]
    return "" if "\u0300" <= letter < "\u0370" else letter


def _russian(word: str) -> str:
    """Endings go until none is left, since a root may look like one: "пакеты" and "пакет" must agree."""
    for length in range(min(5, len(word) - _SHORTEST_RUSSIAN_STEM), 0, -1):
        if word[-length:] in _RUSSIAN:
            return _russian(word[:-length])
    return word


def _english(word: str) -> str:
    word = _without_inflection(word)
    for replacements, suffixes, least in _STEPS:
        if word.endswith(suffixes):
            suffix = max(filter(word.endswith, suffixes), key=len)
            rest = word[: -len(suffix)]
            if _measure(rest) >= least and (suffix != "ion" or rest[-1] in "st"):
                word = rest + replacements[suffix]
    word = _without_silent_e(word)
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _without_silent_e(word: str) -> str:
    is_silent = word[-1] == "e" and _measure(word[:-1]) > (1 if _ends_short(word[:-1]) else 0)
    return word[:-1] if is_silent else word


def _without_inflection(word: str) -> str:
    """Porter's step 1. A final y becomes i, as it does before an ending."""
    word = _without_ending(word)
    return word[:-1] + "i" if word[-1] == "y" and b"v" in _shape(word[:-1]) else word


def _without_ending(word: str) -> str:
    """Remove -s, -ed and -ing, and restore the spelling that they changed."""
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word[-1] == "s" and word[-2] != "s":
        word = word[:-1]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    rest = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if rest == word or b"v" not in _shape(rest):
        return word
    if rest[-2:] == rest[-1] * 2 and rest[-1] not in "aeioulsz":
        return rest[:-1]
    lost_an_e = rest.endswith(("at", "bl", "iz")) or (_measure(rest) == 1 and _ends_short(rest))
    return rest + "e" if lost_an_e else rest


def _shape(word: str) -> bytes:
    """Each letter as v for a vowel or c for a consonant. A y is a vowel after a consonant."""
    return word.encode().translate(_SHAPES).replace(b"cy", b"cv").replace(b"y", b"c")


def _measure(word: str) -> int:
    """Porter's measure, which is roughly the number of syllables."""
    return _shape(word).count(b"vc")


def _ends_short(word: str) -> bool:
    """Whether it ends as "hop" does, so that an e after it makes another word."""
    return _shape(word).endswith(b"cvc") and word[-1] not in "wxy"
