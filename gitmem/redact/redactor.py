"""Redaction with a memory: a value once found secret is masked wherever its chat repeats it."""

import binascii
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from gitmem.redact import private, values
from gitmem.redact.known import KnownValues
from gitmem.redact.scan import around_marks, masked, secrets_in, without_private
from gitmem.redact.text import MASK, Span, replaced

# Of a longer value the beginning and the end are remembered.
_LONGEST = 2000


class Redactor:
    """One for each chat. `fingerprints` carries what it knows to a later one with the same salt."""

    def __init__(self, salt: str, fingerprints: Iterable[str] = ()) -> None:
        self._known = KnownValues(salt, fingerprints)
        self._scans: dict[str, tuple[str, list[Span]]] = {}

    @property
    def fingerprints(self) -> list[str]:
        return sorted(self._known.fingerprints)

    def add(self, value: str) -> None:
        """Declares a value secret, whatever it looks like."""
        for line in value.splitlines():
            for spelling in _spellings(line.strip()):
                self._known.add(spelling[:_LONGEST])
                self._known.add(spelling[-_LONGEST:])

    def learn(self, text: str) -> None:
        if text in self._scans:
            return
        for start, end in private.blocks(text):
            self._learn_private(private.body_of(text[start:end]))
        public = without_private(text)
        self._scans[text] = public, self._learn_secrets(public)

    def scrub(self, text: str) -> str:
        self.learn(text)
        public, secrets = self._scans[text]
        # Both at once: masking either first could leave a part of the other.
        return masked(public, secrets + around_marks(public, self._known.find(public)))

    def mask_known(self, text: str) -> str:
        return replaced(text, around_marks(text, self._known.find(text)))

    def _learn_secrets(self, text: str) -> list[Span]:
        spans = secrets_in(text)
        for secret in {text[start:end] for start, end in spans}:
            for part in _parts(secret):
                if values.is_distinctive(part) and MASK not in part:
                    self.add(part)
        return spans

    def _learn_private(self, body: str) -> None:
        self._learn_secrets(body)
        for part in filter(private.is_telling, set(private.telling_parts(body))):
            self.add(part)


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
