"""Finds a secret that the user gives as the answer to the agent's question, with no name beside it."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact import identity, values, words
from gitmem.redact.text import Span, fold
from gitmem.redact.words import REPLIES, TOPICS

_PASSWORD = pattern(r"(?:\b|_)(?:pass(?:word|phrase|code)s?|passwd|pwd?)\b|_pass\b")
_OTHER_SECRET = pattern(
    r"(?:\b|_)(?:secret|token|credentials?|creds|login)\b|(?:api|access|secret|license|the|your)[ _-]key\b|_key\b"
    r"|密钥|ключ|токен"
)
_CODE = pattern(
    r"\b(?:(?:the|your|a|sim|card) pin|otp|cv[vc]|(?:verification|2fa|mfa|one-time|digit|security) code)\b"
)
_REQUEST = pattern(
    r"[?？؟]|[:：]\s*$|\b(?:please|need|provide|paste|send|give|share|enter|tell me|let me know)\b|请|ください|주세요"
)
_ASKS_FOR_VALUE = pattern(
    r"\b(?:what|provide|paste|send|give|share|enter|type|tell me|need|(?:know|have) the|which pass\w+)\b|:\s*$"
)
# These ask about a password, and not for one.
_ASKS_ABOUT = pattern(
    r"^\W*(?:which (?!pass\w+ (?:should|do|for))|where|how|why|should|shall|is|are"
    r"|(?:do|would) you (?:want|need|like|prefer))\b"
)
_TOPIC = pattern(rf"pass(?:word|phrase)[ -](?:{'|'.join(sorted(TOPICS))})\b")
_SENTENCE = pattern(r"[^\n]+?(?:[.?!？。؟](?=\s)|$)", re.M)
_WORD = pattern(r"[!-~]+")
_LEAD_IN = pattern(r"(?i)\s*(?:(?:sure|ok|okay|yes)\W+)?(?:it(?:['’]?s| is)|that(?:['’]s| is))\s+")
_LAST_WORDS = 600  # characters of the agent's message, and of the answer, that are read


def find(question: str, answer: str) -> Iterator[Span]:
    """The spans of `answer` that hold what `question` asked for: a password, a token or a code."""
    sentences = _SENTENCE.findall(_TOPIC.sub("", fold(question[-_LAST_WORDS:])))
    requests = [sentence for sentence in sentences if _REQUEST.search(sentence)]
    # "The server wants a password. What is it?" names the thing in one sentence and asks in the next.
    refers_back = not requests or re.search(r"\b(?:it|one|them)\b", requests[-1])
    asked = " ".join(requests + (sentences[-3:] if refers_back else []))
    is_foreign = bool(words.password_words(asked))
    wants_password = is_foreign or bool(_PASSWORD.search(asked))
    wants_value = any(
        (is_foreign or _ASKS_FOR_VALUE.search(sentence)) and not _ASKS_ABOUT.search(sentence)
        for sentence in requests
    )
    if wants_value and wants_password:
        yield from _whole(answer, plain_words=not is_foreign)
    if wants_value and (_CODE.search(asked) or identity.CUE.search(asked)):
        yield from (match.span() for match in re.finditer(r"\d(?:[ .-]?\d){2,}", answer[:60]))
    is_alone = len(answer.split()) == 1
    if (wants_password or _OTHER_SECRET.search(asked)) and (requests or is_alone):
        loosely = (wants_value and (wants_password or is_alone)) or (wants_password and is_alone)
        yield from (
            span for span in _words(answer[:_LAST_WORDS]) if _is_secret(answer[slice(*span)], loosely)
        )


def _words(answer: str) -> Iterator[Span]:
    """The span of each word, without the punctuation around it or a label such as `pw:` before it."""
    for match in _WORD.finditer(answer):
        word = match[0].rstrip("`\"'*?).,;:")
        label = re.match(r"[(`\"'*]*(?:[A-Za-z]{2,20}[:=](?!/)|(?:admin|root)/)?", word)
        yield match.start() + (label.end() if label else 0), match.start() + len(word)


def _is_secret(word: str, loosely: bool) -> bool:
    """`loosely` accepts more, since the question plainly asked for a value."""
    if values.is_address(word) or values.is_path(word) or values.is_code(word):
        return False
    if values.HEX.fullmatch(word):  # a commit, unless it is long or a password was asked for
        return len(word) >= 16 and (loosely or len(word) != 40)
    if loosely:
        return values.is_strong(word) or (values.is_password_like(word) and not values.is_name(word))
    return values.is_generated(word) or (values.is_strong(word) and values.looks_chosen(word))


def _whole(answer: str, plain_words: bool) -> Iterator[Span]:
    """The whole answer, if it is one word or a passphrase: then it may look like anything.

    `plain_words` says that the chat is in English, where a word such as "yes" can be told from a password.
    """
    lead_in = _LEAD_IN.match(answer)
    rest = answer[lead_in.end() if lead_in else 0 :]
    value = rest.strip().removesuffix(".").strip("`\"'\n")
    if len(value) < 4 or len(value) > 200 or value.startswith("/") or values.is_placeholder(value):
        return
    plain = value.lower().rstrip("!?")
    is_word = len(value.split()) == 1 and value.isascii() and not values.is_path(value)
    is_reply = plain in REPLIES or values.is_vocabulary(plain) or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value)
    if not plain_words and value.replace(" ", "").isalpha():
        return
    if (is_word and not is_reply) or (values.is_passphrase(value) and REPLIES.isdisjoint(plain.split())):
        start = answer.index(value, len(answer) - len(rest))
        yield start, start + len(value)
