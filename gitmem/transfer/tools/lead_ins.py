"""Tells a line that governs the list after it, such as "Never do these.", from one that stands alone.

A list item that loses its lead-in may come to mean the opposite. So a line stands alone only if it is
plainly an English sentence with no sign of governing.
"""

import re

LONGEST = 400  # characters; an item under a longer lead-in is too unwieldy to be a rule
_BAN = re.compile(
    r"(?i)\b(?:no|not|never|none|nor|cannot|don[’']?ts?|\w+n[’']t|avoid\w*|ban(?:s|ned)?|forbid\w*|prohibit\w*"
    r"|disallow\w*|discourag\w*|deprecat\w*|obsolete|reject\w*|refrain|stop|bad|wrong|mistakes?|anti-?patterns?"
    r"|off[- ]limits|danger\w*|unsafe|harmful|denylist|blocklist|blacklist"
    r"|nie|niemals|nicht|kein\w*|verbot\w*|vermeid\w*|jamais|pas|interdi\w*|[eé]vit\w*|nunca|jamás|não|prohibid\w*"
    r"|proibid\w*|mai|vietat\w*|nooit|niet|verboden|nigdy|не|никогда|нельзя|запре\w*|избега\w*)\b"
    r"|禁|不要|不得|不可|不能|勿|避|ないで|いけない|しない|금지|[❌🚫⛔✗✘👎]"
)
_FILLER = re.compile(r"(?i)(?:[\W_]|\b(?:do|ever|this|these|allowed|must|strictly|list)\b|止)*")
_POINTING = re.compile(
    r"(?i)\b(?:following|follows?|below|these|those|here|list\w*|things?|examples?|items?|each|any|all)\b"
)
_NARROWING = re.compile(
    r"(?i)\b(?:only|if|when|unless|until|before|after|except|instead|without|used to|old|legacy|former\w*"
    r"|previous\w*|ask|approval|permission|caus\w+|br[eo]a?k\w*|fail\w*|risk\w*)\b"
)
_REFERRING = re.compile(r"(?i)\b(?:it|its|they|them|their)\b")
_ENGLISH = re.compile(r"(?i)\b(?:the|and|with|this|are|uses?|our|has|have|from)\b")
_CONTINUING = re.compile(
    r"(?i)(?:and|also|likewise|nor|or|plus|more|further\w*|additionally|the same|same)\b"
)
_ORDER = re.compile(r"(?i)(?:always|do|dos|do[’']s|must|prefer\w*|allowed|instead|good)\b|[✅✓✔👍]")
_BACKWARD = re.compile(
    r"(?i)\b(?:above|preceding|these|those|them|oben|ci-dessus|anterior\w*|выше)\b|以上|上記|上述"
)


def is_ban(text: str) -> bool:
    """Whether a text has a word that negates or forbids, in any of several languages."""
    return bool(_BAN.search(text))


def is_label(text: str) -> bool:
    """Whether a line says nothing without what follows it."""
    is_bare_ban = is_ban(text) and _FILLER.fullmatch(_BAN.sub("", text))
    announces = re.search(r"(?i)\bthe following\b", text) and not re.search(r"[:`]", text)
    return bool(is_bare_ban or announces) or text.rstrip("*_ ").endswith((":", "："))


def may_govern(text: str) -> bool:
    """Whether a line may change the meaning of the list after it."""
    is_sentence = len(text.split()) >= 4 and text.endswith(".") and _ENGLISH.search(text)
    return not is_sentence or is_ban(text) or bool(_POINTING.search(text) or _NARROWING.search(text))


def governing_part(text: str) -> tuple[str, str]:
    """Splits a paragraph into the opening sentences that stand alone, and the rest, which leads in."""
    sentences = re.split(r"(?<=\.) (?=[A-Z])", text)
    first = next((at for at, sentence in enumerate(sentences) if may_govern(sentence)), len(sentences))
    rest = " ".join(sentences[first:])
    if len(rest) > LONGEST and _ENGLISH.search(rest) and not is_ban(rest):
        first = len(sentences) - may_govern(sentences[-1])  # a long description, and perhaps a lead-in
    elif _REFERRING.search(rest):
        first = 0
    return " ".join(sentences[:first]), " ".join(sentences[first:])


def continues(text: str) -> bool:
    """Whether a lead-in goes on from the one before it, as "Also:" does."""
    return bool(_CONTINUING.match(text)) and not _ORDER.search(text)


def turns_around(text: str) -> bool:
    """Whether a lead-in says for itself what to do, as "Always:" does, and so ends a ban above it."""
    return bool(_ORDER.match(text)) and not is_ban(text)


def bans_what_came_before(text: str) -> bool:
    """Whether a paragraph forbids the list above it, as "Never do any of the above" does."""
    return is_ban(text) and bool(_BACKWARD.search(text)) and not is_label(text)
