"""The words of a text that carry its meaning, in a form that can be compared."""

from functools import lru_cache

from gitmem import patterns
from gitmem.distill.extract.language import Language, detect, lower

_TOKEN = patterns.pattern(
    r"\d+(?:\.\d+)*|[\u4e00-\u9fff]+|[\u30a0-\u30ff]+|[^\W\d_\u3040-\u9fff][^\W_\u3040-\u9fff]*(?:'\w+|[+#]+)?"
)
_IDEOGRAPHS = patterns.pattern(r"[\u4e00-\u9fff]")
# A lone capital inside a sentence is a name ("service A"), not an article.
_LETTER_NAME = patterns.pattern(r"A(?<=\w A)\b")


def comparable(text: str) -> str:
    return lower(_LETTER_NAME.sub("α", text) if " A" in text else text)


def terms(text: str, language: Language | None = None) -> set[str]:
    lowered = comparable(text)
    language = language or detect(lowered)
    if not language.spaced:
        lowered = language.cue("particle").sub(" ", lowered)
    return set().union(*(_terms_of(token, language) for token in _TOKEN.findall(lowered)))


@lru_cache(maxsize=16384)
def _terms_of(token: str, language: Language) -> tuple[str, ...]:
    if _IDEOGRAPHS.match(token):
        return tuple(token[index : index + 2] for index in range(max(1, len(token) - 1)))
    word = token.removesuffix("'s")
    return () if word in language.filler else (_stem(word, language),)


def _stem(word: str, language: Language) -> str:
    word = language.synonyms.get(word, word)
    root = language.suffix.sub("", word[:60])
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] and root.isalpha() else root


def coverage(wanted: set[str], found: set[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 0.0
