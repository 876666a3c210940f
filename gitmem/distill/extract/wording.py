"""Turn sentences into statements that read well alone."""

import re
from collections.abc import Iterable

from gitmem.distill.extract.language import Language
from gitmem.distill.extract.prose import Sentence
from gitmem.model import MAX_STATEMENT

MAX_QUOTE = 500

_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_DECORATION = re.compile(r"\*\*|[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f\ufffd]|(?<!\S)@(?=\S*[./]\w*)")
_NAME = re.compile(
    r"`[^`]+`|[a-z][A-Z]|[A-Za-z][_./][A-Za-z]|(?<!\w)--?[a-z]|[A-Z]{2}|\d|(?<=[a-z,] )[A-Z][a-z]"
)
_FOREIGN_WORD = re.compile(r"[A-Za-z]{2}")


def tidy(text: str) -> str:
    return " ".join(_DECORATION.sub("", _LINK.sub(r"\1", text)).split())


def state(sentence: Sentence, lead: str = "lead") -> str:
    """One sentence without its lead-in, ending in a full stop."""
    language = sentence.language
    text = tidy(sentence.without(lead).text)
    for pattern, replacement in language.rewrites:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    text = text.strip(" ,;:：，.。!！?？")
    if not text:
        return ""
    # A name such as `pnpm` keeps its case.
    if language.spaced and _is_plain_word(text.split()[0].strip(","), language):
        text = text[0].upper() + text[1:]
    if sentence.introduces:
        return text + (":" if language.spaced else "：")
    return text + ("." if language.spaced else "。")


def _is_plain_word(word: str, language: Language) -> bool:
    if word in language.filler or not word.isascii():
        return True
    return any(language.cue(cue).fullmatch(word) for cue in ("verb", "changed"))


def join(statements: Iterable[str], limit: int = MAX_STATEMENT) -> str:
    text = " ".join(dict.fromkeys(filter(None, statements))).replace("。 ", "。").replace("： ", "：")
    return shorten(text[:-1] + "." if text.endswith(":") else text, limit)


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    space = cut.rfind(" ")
    return (cut[:space] if space > limit * 0.7 else cut).rstrip(" ,;:") + "…"


def names_something(sentence: Sentence) -> bool:
    """Whether it holds an identifier, a path, a number or a proper name."""
    return (_FOREIGN_WORD if sentence.language.script else _NAME).search(sentence.text) is not None


def is_question(sentence: Sentence) -> bool:
    return sentence.text.rstrip("!*) ").endswith(("?", "？")) or sentence.without("lead").has("question")


def is_redacted(text: str) -> bool:
    return "[secret]" in text or "[private]" in text
