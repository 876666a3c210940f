"""The redactor of one chat, which masks a secret wherever it is repeated once it has been found."""

import binascii
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from gitmem.patterns import pattern
from gitmem.redact import answers, private, values
from gitmem.redact.known import KnownValues
from gitmem.redact.names import is_harmless
from gitmem.redact.registry import EVERYWHERE, Registry
from gitmem.redact.scan import around_masks, masked, secrets_in, without_private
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
    """Masks the secrets of one chat, and remembers them.

    `fingerprints` carries what it knows to a later redactor with the same salt. It also masks what the `registry`
    knows, everywhere or in this `chat`, but it adds nothing to the registry.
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
        """Remembers the secrets and the private blocks of a text, without masking anything yet."""
        if text in self._scans:
            return
        for start, end in private.blocks(text):
            body = private.body_of(text[start:end])
            self._learn_secrets(body, secrets_in(body))
            for part in private.identifying_parts(body):
                self.add(part)
        public = without_private(text)
        self._scans[text] = public, self._learn_secrets(public, secrets_in(public))

    def learn_answer(self, question: str, answer: str) -> None:
        """Makes `scrub(answer)` mask the secret that the question asked for."""
        self.learn(answer)
        public, spans = self._scans[answer]
        spans += self._learn_secrets(public, around_masks(public, list(answers.find(question, public))))

    def learn_credentials(self, text: str) -> None:
        """Learns the secrets of a file such as `.env`, and none of its other settings."""
        self._learn_secrets(text, secrets_in(text))
        for value in unnamed_secrets(text):
            self._remember(value)

    def learn_ignored(self, text: str) -> None:
        """Learns a file that the user keeps out of memory, so that the agent's quotations of it are masked."""
        self._learn_secrets(text, secrets_in(text))
        for part in private.identifying_parts(text):
            for spelling in _pieces(part):
                self._quoted.add(spelling)
                self.learned.quoted.add(spelling)

    def scrub(self, text: str, by_user: bool = False) -> str:
        """The text with its own secrets, and all that are known, masked.

        A text written `by_user` keeps the words that it shares with an ignored file.
        """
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
        """Masks only the values that are already known. No rule is run."""
        return replaced(text, self.find_known(text))

    def find_known(self, text: str, quoted: bool = False) -> list[Span]:
        """The spans of the known values. With `quoted`, those from ignored files count too."""
        spans = self._known.find(text) + (self._quoted.find(text) if quoted else [])
        if self._registry and text:
            scopes = [EVERYWHERE, self._scope, *([self._quoted_scope] if quoted else [])]
            spans += self._registry.find(text, scopes)
        return around_masks(text, spans)

    def _learn_secrets(self, text: str, spans: list[Span]) -> list[Span]:
        if spans:  # as in POSTGRES_USER=shop and POSTGRES_PASSWORD=shop
            self._public |= harmless_values(replaced(text, spans))
        for secret in {text[start:end] for start, end in spans}:
            for part in _parts(secret):
                self._remember(part)
        return spans

    def _remember(self, value: str) -> None:
        """Keeps a value for masking elsewhere, unless that would mask an ordinary word."""
        is_public = value.lower() in self._public and not (values.looks_chosen(value) and not value.islower())
        if (
            values.is_distinctive(value)
            and MASK not in value
            and (not is_public or values.is_generated(value))
        ):
            self.add(value, everywhere=values.is_strong(value))


def _pieces(value: str) -> Iterator[str]:
    """What is remembered of a value: each line, in each spelling, cut to a bounded length."""
    for line in value.splitlines():
        for spelling in _spellings(line.strip()):
            yield from {spelling[:_LONGEST], spelling[-_LONGEST:]}


def _spellings(value: str) -> set[str]:
    """The value as it is, and as it would be in a URL or in JSON."""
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
    """The password inside a base64 value, as Basic authentication and Kubernetes hold it."""
    try:
        plain = binascii.a2b_base64(secret + "==").decode("ascii").strip()
    except ValueError:
        return
    if plain.isprintable():
        yield plain.partition(":")[2] or plain


_SETTING = pattern(r"""(?<![\w.-])([\w.-]{1,80})["']?[ \t]{0,40}[=:][ \t]{0,40}["']?([^\s"',]{1,400})""")
_FILE_WORD = pattern(r"""[^\s"'`,]+""")
_NAMED = pattern(r"[\w.-]{1,80}[=:](?![=/]|$)")


def harmless_values(text: str) -> set[str]:
    """The values of names such as `APP_NAME` and `host`, in lower case."""
    return {value.lower() for name, value in _SETTING.findall(text) if is_harmless(name)}


def unnamed_secrets(text: str) -> Iterator[str]:
    """The secrets of a credentials file that only their looks give away. Elsewhere they would pass for hashes."""
    harmless = harmless_values(text)
    for word in _FILE_WORD.findall(text):
        value = word[name.end() :] if (name := _NAMED.match(word)) else word
        if (value.lower() not in harmless and not value.endswith((":", "=")) and _looks_secret(value)) or (
            value.endswith("=") and values.is_random(value)
        ):
            yield value
    alone = text.strip()  # as in a file that holds one password
    if values.is_passphrase(alone) or (len(alone.split()) == 1 and not re.search("[=:]", alone)):
        yield alone


def _looks_secret(value: str) -> bool:
    if "://" in value or values.is_path(value) or values.is_name(value):
        return False
    is_slug = re.fullmatch(r"[a-z0-9]+(?:[-_.:/][a-z0-9]+)+|[a-z]+[0-9]{1,4}", value)
    if is_slug:
        return bool(values.UUID.fullmatch(value) or re.search(r"[a-z0-9]{20}", value))
    return values.is_generated(value) or values.is_password_like(value)
