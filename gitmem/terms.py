"""The tokeniser, stemmer and stop list that the whole program uses to compare texts by their words.

A *token* is a lower-case word, a *term* is a token's stem, and a *keyword* is the term of a token that is not a
stop word:

    tokens("The retryQueues failed")    the retry queues retryqueues failed
    terms(...)                          the retri queue retryqueu fail
    keywords(...)                       retri queue retryqueu fail

The prompt hook imports this module, so it must stay quick to load. `gitmem.text.words` is a different thing: the
exact wording of a text, from which stored ids are made.
"""

import re
from bisect import bisect_left
from functools import lru_cache
from itertools import chain, filterfalse, groupby, pairwise

from gitmem.stemming import stem as stem
from gitmem.word_lists import COMMON_WORDS, PARTICLES, STOP_WORDS

VERSION = 1  # Raise it when the terms of any text change, so that every cache of terms is rebuilt.

# A word or identifier as it is written, with any combining accents, and the signs of C++ and C#.
WORD = re.compile(r"\w+(?:[\u0300-\u036f]+\w*)*(?:\+\+|#(?!\w))?")
# An acronym, which may be plural as in "URLs", or a word.
_IDENTIFIER_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^A-Z_]+")


def tokens(text: str) -> list[str]:
    """Split a text into lower-case tokens, in order.

    An identifier gives its parts and then the parts run together, so that camelCase finds snake_case. Chinese,
    Japanese and Korean give each pair of neighbouring characters.
    """
    return list(chain.from_iterable(map(_tokens_of, _written_words(text))))


def terms(text: str) -> list[str]:
    """Return the stem of every token, in order, stop words included."""
    return list(map(stem, tokens(text)))


def keywords(text: str) -> frozenset[str]:
    """Return the terms that say what a text is about: all but those of stop words."""
    return frozenset(chain.from_iterable(map(_keywords_of, set(_written_words(text)))))


def identifiers(text: str) -> set[str]:
    """Return the tokens that stand for a whole identifier of several parts, such as `retryqueue`."""
    split = (_tokens_of(word) for word in set(_written_words(text)) if word.isascii())
    return {parts[-1] for parts in split if len(parts) > 1}


def without_stop_words(query_tokens: list[str]) -> list[str]:
    """Return a query's tokens once each, without stop words unless it has nothing else."""
    return list(dict.fromkeys([token for token in query_tokens if not is_stop_word(token)] or query_tokens))


def is_stop_word(token: str) -> bool:
    """Whether a token says nothing about a subject, as "the", "please" and Japanese particles do."""
    if token in STOP_WORDS:
        return True
    return (
        not token.isascii()
        and is_unspaced(token)
        and (max(token) < "\u30a0" or not PARTICLES.isdisjoint(token))
    )


@lru_cache(maxsize=8192)
def is_common(term: str) -> bool:
    """Whether a term is a number, or turns up in coding chats on any subject, as "file" and "fix" do."""
    # Stemming the whole list would slow the prompt hook, so only the words that begin alike are stemmed.
    start = term[: max(len(term) - 2, 3)].removesuffix("i")
    alike = COMMON_WORDS[bisect_left(COMMON_WORDS, start) : bisect_left(COMMON_WORDS, start + "\uffff")]
    return term.isdigit() or term in map(stem, alike)


def is_unspaced(token: str) -> bool:
    """Whether a token is in a script that is matched by pairs of characters: kana, Han or Hangul."""
    first = token[:1]
    return first >= "\u3040" and (
        first <= "\u30ff"
        or "\u3400" <= first <= "\u4dbf"
        or "\u4e00" <= first <= "\u9fff"
        or "\uac00" <= first <= "\ud7af"
    )


def _written_words(text: str) -> list[str]:
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
    return WORD.findall(text)


@lru_cache(maxsize=32_768)
def _tokens_of(word: str) -> tuple[str, ...]:
    if word.isascii():
        return (word,) if word.islower() and word.isalnum() else _spaced_tokens(word)
    found: list[str] = []
    word = re.sub("[\u0300-\u036f]", "", word)  # accents that no letter has absorbed, such as marks of stress
    for unspaced, letters in groupby(word, is_unspaced):
        run = "".join(letters)
        found += ([a + b for a, b in pairwise(run)] or [run]) if unspaced else _spaced_tokens(run)
    return tuple(found)


def _spaced_tokens(word: str) -> tuple[str, ...]:
    name = word.rstrip("+#")
    parts = [part.casefold() for part in _IDENTIFIER_PART.findall(name)]
    if parts and name != word:
        return ("".join(parts) + ("sharp" if word.endswith("#") else "plusplus"),)
    return (*parts, "".join(parts)) if len(parts) > 1 else tuple(parts)


@lru_cache(maxsize=32_768)
def _keywords_of(word: str) -> tuple[str, ...]:
    return tuple(map(stem, filterfalse(is_stop_word, _tokens_of(word))))
