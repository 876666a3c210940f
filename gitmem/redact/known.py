"""Finds the repeats of one chat's secrets, which are known outright or only by their fingerprints."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from gitmem.patterns import pattern
from gitmem.redact.text import Span, fold, occurrences

SHORTEST = 4
# A shorter value could be a chance part of a hash or a word, so it has to stand apart.
_LONG_ENOUGH_ALONE = 10
# Beyond this many values, one pass over the text is faster than a search for each.
_FEW = 100
# Each place in a text is tried at every length that values with its first characters have.
_MOST_LENGTHS = 16
_SHORTEST_PIECE = 32
_FINGERPRINT = pattern(r"([wp])([0-9]{1,6})\.([0-9a-f]{2})\.[0-9a-f]{16}")
_JOINED_BEFORE = pattern(r"(?<!\\[nrt])(?<!%[0-9a-f]{2})(?<!-[pu])(?<=[a-z0-9])[a-z0-9]")
_JOINED_AFTER = pattern(r"(?<=[a-z0-9])[a-z0-9]")


class KnownValues:
    """A set of secret values to look for in texts, in any letter case.

    A fingerprint lets a later process recognise a value that was never written down. It is `w` for a word or `p`
    for a phrase, the length, eight bits from the first characters, and a keyed hash. The eight bits spare hashing
    the text at every offset.
    """

    def __init__(self, salt: str, fingerprints: Iterable[str]) -> None:
        self._key = hashlib.sha256(_bytes(salt)).digest()
        self._seed = zlib.crc32(self._key)
        self._values: set[str] = set()
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # by first characters
        self._unseen: set[str] = set()  # fingerprints whose value has not come up
        self._unseen_lengths: dict[str, dict[int, set[int]]] = {"w": {}, "p": {}}  # by their eight bits
        self.fingerprints: set[str] = set()
        for fingerprint in fingerprints:
            if match := _FINGERPRINT.fullmatch(fingerprint):
                self._unseen.add(fingerprint)
                self._unseen_lengths[match[1]].setdefault(int(match[3], 16), set()).add(int(match[2]))
        self.fingerprints |= self._unseen

    def add(self, value: str) -> None:
        value = fold(value)
        lengths = self._lengths.get(value[:SHORTEST], ())
        if len(lengths) < _MOST_LENGTHS or len(value) in lengths or len(value) < _SHORTEST_PIECE:
            self._add(value)
        else:  # two pieces that cover it, of one of a few lengths
            size = 1 << (len(value).bit_length() - 1)
            self._add(value[:size])
            self._add(value[-size:])

    def _add(self, value: str) -> None:
        if len(value) >= SHORTEST and value not in self._values:
            fingerprint = self._fingerprint(value)
            self._values.add(value)
            self._lengths[value[:SHORTEST]].add(len(value))
            self.fingerprints.add(fingerprint)
            self._unseen.discard(fingerprint)

    def find(self, text: str) -> list[Span]:
        """The span of each repeat in the text."""
        if not self.fingerprints:
            return []
        text = fold(text)
        if self._unseen:
            self._match_fingerprints(text)
        return [span for span in self._repeats(text) if is_whole_word(text, span)]

    def _bits(self, start: str) -> int:
        return zlib.crc32(_bytes(start), self._seed) & 0xFF

    def _fingerprint(self, value: str) -> str:
        digest = hashlib.blake2b(_bytes(value), key=self._key, digest_size=8).hexdigest()
        shape = "w" if value.split() == [value] else "p"
        return f"{shape}{len(value)}.{self._bits(value[:SHORTEST]):02x}.{digest}"

    def _match_fingerprints(self, text: str) -> None:
        """Learns again each value whose fingerprint a part of the text has."""
        fingerprint = lru_cache(1024)(self._fingerprint)  # a text that repeats itself offers the same parts
        for shape, split in (("w", str.split), ("p", str.splitlines)):
            if lengths := self._unseen_lengths[shape]:
                for candidate in self._candidates(set(split(text)), lengths):
                    if fingerprint(candidate) in self._unseen:
                        self._add(candidate)

    def _candidates(self, pieces: set[str], lengths: dict[int, set[int]]) -> Iterator[str]:
        """Each part of the pieces whose length and eight bits fit some fingerprint."""
        shortest = min(map(min, lengths.values()))
        for piece in pieces:
            for start in range(len(piece) - shortest + 1):
                for length in lengths.get(self._bits(piece[start : start + SHORTEST]), ()):
                    if start + length <= len(piece):
                        yield piece[start : start + length]

    def _repeats(self, text: str) -> Iterator[Span]:
        if len(self._values) <= _FEW:
            yield from (
                (start, start + len(value)) for value in self._values for start in occurrences(text, value)
            )
            return
        for start in range(len(text)):
            for length in self._lengths.get(text[start : start + SHORTEST], ()):
                if start + length <= len(text) and text[start : start + length] in self._values:
                    yield start, start + length


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def is_whole_word(text: str, span: Span) -> bool:
    """Whether the span is not a chance part of a longer word. A long value always counts."""
    start, end = span
    return end - start >= _LONG_ENOUGH_ALONE or not (
        _JOINED_BEFORE.match(text, start) or _JOINED_AFTER.match(text, end)
    )
