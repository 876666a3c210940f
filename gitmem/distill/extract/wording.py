"""Turns sentences into statements that read well alone."""

from collections.abc import Iterable

from gitmem import patterns
from gitmem.distill.extract.language import Language
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import tools
from gitmem.model import MAX_STATEMENT
from gitmem.text import shorten

MAX_QUOTE = 500

_LINK = patterns.pattern(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
# Code stays as it is, and so do the stars of a power or a glob.
_DECORATION = patterns.pattern(
    r"(`[^`]{1,300}`|(?<=[a-z0-9)])\*\*(?=[0-9(])|\*\*/|/\*\*)"
    r"|\*\*|[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f\ufffd]|\[Image #\d+\]|(?<!\S)@(?=\S*\.\w|\S*/(?!\w))"
)
_LONG_QUERY = patterns.pattern(r"(https?://[^\s?]{1,200})\?\S{40,}")
_WIDE = patterns.pattern(r"[\u3040-\u30ff\u4e00-\u9fff][^A-Za-z]{0,4}$")
_FIRST_WORD = patterns.pattern(r"[^\W\d_]+(?:'[a-z]+)?(?=[ ,.:]?(?:\s|$))")


def tidy(text: str) -> str:
    """Remove Markdown's decoration, emoji and long query strings."""
    plain = _DECORATION.sub(lambda found: found[1] or "", _LINK.sub(r"\1", text))
    return " ".join(_LONG_QUERY.sub(r"\1", plain).split())


def state(sentence: Sentence, lead: str = "lead") -> str:
    """Return a sentence in its speaker's words, without its lead-in and with a full stop."""
    text = sentence.language.rewrite("rewrites", tidy(sentence.without(lead).text))
    return _finished(text, sentence)


def account(sentence: Sentence) -> str:
    """Reword a sentence in which the agent says what it found or did."""
    return sentence.language.rewrite("accounts", state(sentence, "agent_lead").replace("’", "'"))


def plan(sentence: Sentence) -> str:
    """Reword what the agent announced or offered as a thing to do."""
    return capitalized(sentence.language.rewrite("plans", state(sentence, "agent_lead").replace("’", "'")))


def _finished(text: str, sentence: Sentence) -> str:
    language = sentence.language
    text = text.lstrip(" ,;:：，；、。").rstrip(" ,;:：，；、.…。!！?？")
    if not text:
        return ""
    # A name such as `pnpm` keeps its case.
    if language.spaced and _is_plain_word(text.split()[0].strip(","), language):
        text = text[0].upper() + text[1:]
    wide = not language.spaced or _WIDE.search(text[-5:])
    if sentence.introduces:
        return text + ("：" if wide else ":")
    return text + ("。" if wide else ".")


def _is_plain_word(word: str, language: Language) -> bool:
    if word in language.filler or not word.isascii():
        return True
    return any(language.cue(cue).fullmatch(word) for cue in ("verb", "changed"))


def capitalized(text: str) -> str:
    """Give a text a capital, unless it begins with a name such as `pnpm`."""
    first = _FIRST_WORD.match(text)
    is_word = first and first[0].islower() and first[0] not in tools() and not _WIDE.search(text[-5:])
    return text[0].upper() + text[1:] if is_word else text


def uncapitalized(text: str, language: Language) -> str:
    """Remove the capital of a text that will follow a label, if its first word is known to be no name."""
    first = text.partition(" ")[0].partition("'")[0]
    is_word = first.istitle() and first.isascii() and first != "I"
    return text[0].lower() + text[1:] if is_word and _is_plain_word(first.lower(), language) else text


def labelled(label: str, text: str, language: Language) -> str:
    """Put one of the language's labels, such as "Cause:", before a text."""
    return language.labels[label].format(uncapitalized(text, language)) if text else ""


def join(statements: Iterable[str], limit: int = MAX_STATEMENT) -> str:
    """Join as many whole statements as fit. One is cut only if leaving it out would waste much room."""
    text = ""
    for statement in dict.fromkeys(filter(None, statements)):
        longer = f"{text}{'' if text.endswith(('。', '：')) else ' '}{statement}".lstrip()
        if len(longer) > limit:
            text = text if len(text) > limit / 2 else shorten(longer, limit)
            break
        text = longer
    return closed(text)


def closed(text: str) -> str:
    """Replace a colon that nothing follows with a full stop."""
    return text[:-1] + {":": ".", "：": "。"}[text[-1]] if text.endswith((":", "：")) else text


def is_question(sentence: Sentence) -> bool:
    return sentence.text.rstrip("!*) ").endswith(("?", "？")) or sentence.without("lead").has("question")


def is_prose(sentence: Sentence) -> bool:
    """Whether it is more than a link or a file's name."""
    return " " in sentence.words.strip("_@ ") or not sentence.language.spaced


def is_redacted(text: str) -> bool:
    return "[secret]" in text or "[private]" in text
