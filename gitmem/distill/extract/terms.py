"""Reduces a text to the terms that carry its meaning: those of `gitmem.terms`, less a language's filler."""

from functools import lru_cache

from gitmem import patterns
from gitmem.distill.extract.language import Language, detect, lower
from gitmem.terms import stem, tokens

# A version number, a contraction and a word in katakana each count as one word, which the tokeniser would split.
_KEPT_WHOLE = patterns.pattern(r"((?<![a-zа-я\d])\d+(?:\.\d+)*|[a-zà-ÿ]+'[a-zà-ÿ]+|[\u30a0-\u30ff]+)")
_SEPARATORS = patterns.pattern(r"[_\u3040-\u309f]")  # hiragana is mostly grammar
# A lone capital inside a sentence is a name ("service A"), not an article.
_LETTER_NAME = patterns.pattern(r"A(?<=\w A)\b")


def comparable(text: str) -> str:
    """Return a text in lower case, with the name "A" told from the article."""
    return lower(_LETTER_NAME.sub("α", text) if " A" in text else text)


def terms(text: str, language: Language | None = None) -> set[str]:
    """Return the stems of a text's meaningful words, with synonyms reduced to one."""
    lowered = comparable(text)
    language = language or detect(lowered)
    if not language.spaced:
        lowered = language.cue("particle").sub(" ", lowered)
    parts = _KEPT_WHOLE.split(_SEPARATORS.sub(" ", lowered))
    words = {*parts[1::2], *tokens(" ".join(parts[::2]))}
    return {term for word in words if (term := _term(word, language))}


@lru_cache(maxsize=16384)
def _term(token: str, language: Language) -> str:
    word = token.removesuffix("'s")
    if word in language.filler:
        return ""
    return stem(language.synonyms.get(word, word))


def coverage(wanted: set[str], found: set[str]) -> float:
    """Return the share of the wanted terms that were found."""
    return len(wanted & found) / len(wanted) if wanted else 0.0
