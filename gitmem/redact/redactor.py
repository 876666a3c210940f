"""Redaction with a memory: a value once found secret is masked wherever it is repeated."""

import binascii
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from gitmem.patterns import pattern
from gitmem.redact import answers, credentials, private, values
from gitmem.redact.known import KnownValues
from gitmem.redact.registry import EVERYWHERE, Registry
from gitmem.redact.scan import around_marks, masked, secrets_in, without_private
from gitmem.redact.text import MASK, Span, replaced

# Of a longer value the beginning and the end are remembered.
_LONGEST = 2000
_WORD = pattern(r"""[^\s"'`()\[\],;=:/]{6,}""")


@dataclass
class Learned:
    """The values that a redactor has met, in each spelling, by how far they should be masked."""

    secret: set[str] = field(default_factory=set)  # throughout the chat
    strong: set[str] = field(default_factory=set)  # those of them to mask in every chat
    quoted: set[str] = field(default_factory=set)  # from ignored files: only where the agent repeats them
    stored: set[str] = field(default_factory=set)  # words left in the clear that may yet prove secret


class Redactor:
    """One for each chat. `fingerprints` carries what it knows to a later one with the same salt.

    It also masks what the `registry` knows, everywhere or in this `chat`, but it adds nothing to it.
    """

    def __init__(
        self, salt: str, fingerprints: Iterable[str] = (), registry: Registry | None = None, chat: str = ""
    ) -> None:
        self.learned = Learned()
        self._known = KnownValues(salt, fingerprints)
        self._quoted = KnownValues(salt, ())
        self._registry = registry
        self._scope, self._quoted_scope = f"chat {chat}", f"quoted {chat}"
        self._public: set[str] = set()
        self._scans: dict[str, tuple[str, list[Span]]] = {}

    @property
    def fingerprints(self) -> list[str]:
        return sorted(self._known.fingerprints)

    def unregistered(self) -> set[str]:
        """The secrets that it has met and that the registry does not have for this chat."""
        secrets = self.learned.secret
        return self._registry.lacking(secrets, self._scope) if self._registry and secrets else set(secrets)

    def scoped(self) -> Iterator[tuple[str, str]]:
        """All that it has met, as `Registry.add` takes it."""
        yield from ((value, self._scope) for value in self.learned.secret)
        yield from ((value, EVERYWHERE) for value in self.learned.strong)
        yield from ((value, self._quoted_scope) for value in self.learned.quoted)

    def add(self, value: str, everywhere: bool = False) -> None:
        """Declares a value secret, whatever it looks like."""
        for spelling in _pieces(value):
            self._known.add(spelling)
            self.learned.secret.add(spelling)
            if everywhere:
                self.learned.strong.add(spelling)

    def spare(self, word: str) -> None:
        """Declares a word public, such as the project's name: as a password it is masked in that place only."""
        self._public.add(word.lower())

    def learn(self, text: str) -> None:
        if text in self._scans:
            return
        for start, end in private.blocks(text):
            body = private.body_of(text[start:end])
            self._learn_secrets(body, secrets_in(body))
            for part in private.telling_parts(body):
                self.add(part)
        public = without_private(text)
        self._scans[text] = public, self._learn_secrets(public, secrets_in(public))

    def learn_answer(self, question: str, answer: str) -> None:
        """Makes `scrub(answer)` mask the secret that the question asked for."""
        self.learn(answer)
        public, spans = self._scans[answer]
        spans += self._learn_secrets(public, around_marks(public, list(answers.find(question, public))))

    def learn_credentials(self, text: str) -> None:
        """Learns the secrets of a file such as `.env`, and none of its other settings."""
        self._learn_secrets(text, secrets_in(text))
        for value in credentials.unnamed_secrets(text):
            self._remember(value)

    def learn_ignored(self, text: str) -> None:
        """Learns a file that the user keeps out of memory, so that the agent's quotations of it are masked."""
        self._learn_secrets(text, secrets_in(text))
        for part in private.telling_parts(text):
            for spelling in _pieces(part):
                self._quoted.add(spelling)
                self.learned.quoted.add(spelling)

    def scrub(self, text: str, by_user: bool = False) -> str:
        """A text written `by_user` keeps the words that it shares with an ignored file."""
        self.learn(text)
        public, secrets = self._scans[text]
        # All at once: masking one kind first could leave a part of another.
        return masked(public, secrets + self.find_known(public, quoted=not by_user))

    def note_stored(self, text: str) -> str:
        """Notes the words of a scrubbed text that a later chat may show to be passwords, and returns it."""
        words = {word.rstrip(".?") for word in _WORD.findall(text)}
        self.learned.stored.update(word for word in words if not word.isalpha() and values.is_strong(word))
        return text

    def mask_known(self, text: str) -> str:
        return replaced(text, self.find_known(text))

    def find_known(self, text: str, quoted: bool = False) -> list[Span]:
        spans = self._known.find(text) + (self._quoted.find(text) if quoted else [])
        if self._registry and text:
            scopes = [EVERYWHERE, self._scope, *([self._quoted_scope] if quoted else [])]
            spans += self._registry.find(text, scopes)
        return around_marks(text, spans)

    def _learn_secrets(self, text: str, spans: list[Span]) -> list[Span]:
        if spans:  # as in POSTGRES_USER=shop and POSTGRES_PASSWORD=shop
            self._public |= credentials.harmless_values(replaced(text, spans))
        for secret in {text[start:end] for start, end in spans}:
            for part in _parts(secret):
                self._remember(part)
        return spans

    def _remember(self, value: str) -> None:
        is_public = value.lower() in self._public and not (values.looks_chosen(value) and not value.islower())
        if (
            values.is_distinctive(value)
            and MASK not in value
            and (not is_public or values.is_generated(value))
        ):
            self.add(value, everywhere=values.is_strong(value))


def _pieces(value: str) -> Iterator[str]:
    for line in value.splitlines():
        for spelling in _spellings(line.strip()):
            yield from {spelling[:_LONGEST], spelling[-_LONGEST:]}


def _spellings(value: str) -> set[str]:
    """As it would be in a URL or in JSON."""
    if value.isascii() and value.isalnum():
        return {value}
    return {value, quote(value, safe="", errors="replace"), json.dumps(value)[1:-1]}


def _parts(secret: str) -> Iterator[str]:
    """The value, and what may come up without the rest of it."""
    yield from (line.strip() for line in re.split(r"(?<!\\)\\++[nr]|[\r\n]", secret))
    yield secret.rstrip("!?")  # these may have been the sentence's
    yield unquote(secret)
    if re.fullmatch(r"[A-Z0-9 .-]{9,42}", secret):  # a card or an account, without its spaces
        yield re.sub(r"\W", "", secret)
    yield re.sub(r"\\(.)", r"\1", secret)
    yield from (part for part in re.findall(r"[A-Za-z0-9]{20,}", secret) if not part.startswith("eyJ"))
    if 8 <= len(secret) <= 400 and re.fullmatch(r"[A-Za-z0-9+/]+=*", secret):
        yield from _decoded(secret)


def _decoded(secret: str) -> Iterator[str]:
    """Basic authentication and Kubernetes hold a password in base64."""
    try:
        plain = binascii.a2b_base64(secret + "==").decode("ascii").strip()
    except ValueError:
        return
    if plain.isprintable():
        yield plain.partition(":")[2] or plain
