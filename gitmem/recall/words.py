"""The words of a text that carry its subject, and a form of text in which they are quick to find."""

from functools import lru_cache

from gitmem.recall.vocabulary import COMMON, EMPTY, PARTICLES

_TO_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_TO_NAMES = _TO_SPACES[:95] + b"_" + _TO_SPACES[96:]
_ENDINGS = ("ations", "ation", "ings", "ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y")
_RUSSIAN_ENDINGS = "аеёиийоуыьэюямхвт"
_LONGEST_WORD = 60


class Word:
    __slots__ = ("common", "is_name", "needles", "query", "stem", "text", "unspaced")

    def __init__(self, text: str, parts: list[str] | None = None) -> None:
        """`text` is one of the index's terms. An identifier has `parts`."""
        self.text = text
        self.is_name = bool(parts)
        self.unspaced = is_unspaced(text[0])
        self.stem = text if parts or self.unspaced else stem(text)
        self.common = not parts and is_common(text)
        inflected = "а" <= text[0] <= "я" and len(self.stem) > 3  # the index stems English alone
        self.query = f'"{self.stem}"*' if inflected else f'"{text}"'
        if parts:
            needles = [f" {text}", " " + " ".join(parts)]
        elif self.unspaced or len(self.stem) > 5:  # long enough to be sought inside camelCase
            needles = [self.stem]
        elif len(self.stem) > 3:
            needles = [f" {self.stem}"]
        else:
            needles = [f" {form} " for form in {text, self.stem, self.stem + "s"}]
        self.needles = [needle.encode() for needle in needles]

    def count_in(self, folded_text: bytes) -> int:
        return sum(map(folded_text.count, self.needles))


def words(text: str) -> list[Word]:
    """Each once, in order, cut as `gitmem.index.terms` cuts them."""
    found: dict[str, Word] = {}
    for token in dict.fromkeys(_tokens(text)):
        parts = _parts(token)
        if len(parts) > 1 and not is_unspaced(token[0]):
            found["_".join(parts)] = Word("".join(parts), parts)
        for part in parts:
            if _is_telling(part):
                word = Word(part)
                found.setdefault(word.stem, word)
    return list(found.values())


@lru_cache(maxsize=256)
def stems(text: str) -> frozenset[str]:
    """Quicker than `words`."""
    return frozenset().union(*map(_stems_of, set(_tokens(text))))


def pairs(text: str) -> list[bytes]:
    """Neighbouring words that both tell, as they stand in folded text."""
    split = folded(text).decode().split()
    telling = [_is_telling(word) for word in split]
    found = (
        f" {split[at]} {stem(split[at + 1])}".encode()
        for at in range(len(split) - 1)
        if telling[at] and telling[at + 1] and not all(map(is_common, split[at : at + 2]))
    )
    return list(dict.fromkeys(found))


def folded(text: str) -> bytes:
    return b" " + _without_accents(_plain(text)).encode().lower().translate(_TO_SPACES) + b" "


def stem(word: str) -> str:
    """A beginning that the word's forms share."""
    if "а" <= word[0] <= "я":
        return word[: max(len(word.rstrip(_RUSSIAN_ENDINGS)), len(word) - 3, 4)]
    if not word.isascii():
        return word if is_unspaced(word[0]) else _without_accents(word)
    if len(word) > 3 and word.endswith(_ENDINGS) and not word.endswith(("ss", "us", "is")):
        for ending in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) >= (3 if ending == "s" else 4):
                root = word[: -len(ending)]
                return root[:-1] if len(root) > 4 and root[-1] in ("e", "y", root[-2]) else root
    return word


@lru_cache(maxsize=8192)
def is_common(word: str) -> bool:
    """Of a word or its stem."""
    root = stem(word)
    forms = [word, root, root + "e", root + "y", root + root[-1]] if word.isascii() else [word, word[:5]]
    if word.endswith(("ed", "er")):
        forms += [word[:-1], word[:-2]]
    elif word.endswith(("ing", "est")):
        forms += [word[:-3], word[:-3] + "e"]
    return word.isdigit() or not COMMON.isdisjoint(forms)


def is_unspaced(letter: str) -> bool:
    return letter >= "\u3040" and (
        letter <= "\u30ff"
        or "\u3400" <= letter <= "\u4dbf"
        or "\u4e00" <= letter <= "\u9fff"
        or "\uac00" <= letter <= "\ud7af"
    )


@lru_cache(maxsize=8192)
def _stems_of(token: str) -> list[str]:
    parts = _parts(token)
    name = ["".join(parts)] if len(parts) > 1 and not is_unspaced(token[0]) else []
    return name + [stem(part) for part in parts if part.isdigit() or _is_telling(part)]


def _is_telling(word: str) -> bool:
    if not 1 < len(word) < _LONGEST_WORD or word in EMPTY:
        return False
    return not is_unspaced(word[0]) or not any(sign in PARTICLES or sign < "\u30a0" for sign in word)


def _tokens(text: str) -> list[str]:
    return _plain(text, lower=False).encode().translate(_TO_NAMES).decode().split()


def _plain(text: str, lower: bool = True) -> str:
    """With no punctuation beyond ASCII's, and spaces around scripts that are written without."""
    if "++" in text or "#" in text:
        for name, spelled in (("C++", "cplusplus"), ("C#", "csharp"), ("F#", "fsharp")):
            text = text.replace(name, spelled).replace(name.lower(), spelled)
    if text.isascii():
        return text
    import unicodedata

    text = unicodedata.normalize("NFKC", text).replace("ё", "е").replace("Ё", "Е")
    signs = {sign for sign in set(text) if sign > "\x7f"}
    for sign in signs:
        if not sign.isalnum():
            text = text.replace(sign, " ")
    if unspaced := set(filter(is_unspaced, signs)):
        text = "".join(
            sign if (sign in unspaced) == (before in unspaced) else " " + sign
            for before, sign in zip(" " + text, text, strict=False)
        )
    return text.casefold() if lower else text


def _without_accents(text: str) -> str:
    if not text.isascii():
        import unicodedata

        for sign in set(text):
            if "\xc0" <= sign < "\u0250":
                text = text.replace(sign, unicodedata.normalize("NFD", sign)[0])
    return text


def _parts(token: str) -> list[str]:
    if is_unspaced(token[0]):
        return [token[at : at + 2] for at in range(len(token) - 1)]
    if len(token) > _LONGEST_WORD:
        return []
    if token.isdigit() or (token.isalpha() and token.isascii() and token[1:].islower()):
        return [token.lower()]
    signs = zip(" " + token, token, token[1:] + " ", strict=False)
    spaced = "".join(
        " " + sign if _begins_part(before, sign, after) else sign for before, sign, after in signs
    )
    return spaced.replace("_", " ").casefold().split()


def _begins_part(before: str, sign: str, after: str) -> bool:
    if not "A" <= before <= "Z":
        return "A" <= sign <= "Z"
    return "a" <= after <= "z" if "A" <= sign <= "Z" else not "a" <= sign <= "z"
