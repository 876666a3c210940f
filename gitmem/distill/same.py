"""Decides whether two texts are the same statement, down to their signs and symbols."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from gitmem import patterns
from gitmem.model import digest
from gitmem.text import words

# Quotation marks, emphasis, and the punctuation that ends a clause. The dots of `cd ..` are none of these.
_PUNCTUATION = patterns.pattern(
    r"""[`"“”«»„「」。、¿¡]|(?<!\w)['‘]|['’](?!\w)|(?<!\S)\*\*(?=[^\s/*])|(?<=[^\s/*])\*\*(?![\w/])
      | (?<=[^\s./])[.,;:!?]{1,9}(?=[`"'”»)*]{0,4}(?:\s|$)|[^\x00-\u2fff])""",
    re.VERBOSE,
)
# Punctuation or a pictograph that stands alone is being spoken of: "use ; as the separator". A dash is not.
_LONE_SYMBOL = patterns.pattern(
    r"""(?:(?<!\S)|(?<=\s`)|(?<=^`))(?!-\s)
        [-\\/;,:"'_?.()\[\]{}\u2600-\u27bf\U0001f300-\U0001faff]{1,3}?(?=`|\.?(?:\s|$))""",
    re.VERBOSE,
)
_SHORT_FLAG = patterns.pattern(r"((?<![\w-])-[A-Za-z]{1,4}\b)")
_TOKEN = patterns.pattern(r"\w+|\S")
_SIGN = patterns.pattern(
    r"""(?:[<>=≤≥≠~^]|!=)[<>=]{0,2}\ ?-?\w*     # a comparison, with the side that it points to
      | (?<!\d)\d+(?:[.:/]\d+)+                 # 3.11 is not 11.3
      | \b[^\W_]+_\w+                           # user_id is not user-id
      | (?<![\w-])(?:--?|!|\.{1,2}/?)\w+        # a flag, a negative number, a negation, .env
      | (?<=\w)--(?!\w)|[+\#%$€£¥₹₽*@&|±−×÷]+""",
    re.VERBOSE,
)


def is_same(one: str, other: str) -> bool:
    """Whether two statements differ in nothing but letter case, spacing and a sentence's punctuation."""
    return normal_form(one) == normal_form(other)


def normal_form(text: str) -> str:
    """Return a string that is equal for two statements exactly if they are the same."""
    return " ".join([*_TOKEN.findall(_plain(text)), *_LONE_SYMBOL.findall(text)])


def signs(text: str) -> list[str]:
    """Return the parts of a text that a comparison of words would miss, as in C++, `>= 500` or `-D`."""
    return sorted(
        {sign.replace(" ", "") for sign in _SIGN.findall(_plain(text)) + _LONE_SYMBOL.findall(text)}
    )


def distinct_id(by_words: str, text: str, taken: Iterable[str]) -> str:
    """Return an id made from a text's words, or another if a text with other signs has `taken` that one.

    Ids leave out signs, and stored ids cannot change. Without this, "Use C#" would be lost beside "Use C++".
    """
    is_taken = any(words(other) == words(text) and signs(other) != signs(text) for other in taken)
    return digest(by_words, *signs(text)) if is_taken else by_words


@lru_cache(maxsize=1024)  # each statement is compared with dozens
def _plain(text: str) -> str:
    """Lower case, except for short flags: `git branch -d` is not `git branch -D`."""
    bare = _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text)).replace("’", "'")
    parts = _SHORT_FLAG.split(bare)
    parts[::2] = [part.casefold() for part in parts[::2]]
    return "".join(parts)
