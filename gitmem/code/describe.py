"""Making the anchor for a file or a symbol. No name or shingle in it comes from text that the redactor would hide."""

import re
from collections.abc import Callable
from functools import cached_property

from gitmem.code import outline
from gitmem.code.content import Content, is_distinctive, last_name, sample
from gitmem.store.anchors import Anchor

Redact = Callable[[str], str]
# How many of each an anchor stores.
_SHINGLES, _CHANGED_SHINGLES, _NAMES = 8, 4, 5


class Describer:
    """Makes anchors from a file as it is `now`. Given the file as it was `before`, they also record the change."""

    def __init__(self, now: Content, redact: Redact, before: Content | None = None) -> None:
        self._now = now
        self._before = before
        self._redact = redact

    def may_name(self, symbol: str) -> bool:
        """Whether the name may be stored, which it may not if it is, or is only found in, a secret."""
        survives_redaction = self._redacted.mentions(last_name(symbol)) or (
            self._before is not None and self._redacted_before.mentions(last_name(symbol))
        )
        return survives_redaction and self._redact(symbol) == symbol

    def of_symbol(self, name: str) -> Anchor:
        now, before = self._now, self._before
        shingles = now.shingles_only_in(name) & self._redacted.shingles
        if before is None:
            return Anchor(now.path, name, marks=sample(shingles, _SHINGLES))
        if name not in before.spans:
            return Anchor(now.path, name, "new", sample(shingles - before.shingles, _SHINGLES))
        anchor = Anchor(now.path, name, marks=sample(shingles, _SHINGLES))
        return self._with_change(anchor, now.shingles_around(name), before.shingles_around(name))

    def of_file(self) -> Anchor:
        now, before = self._now, self._before
        anchor = Anchor(
            now.path, marks=sample(now.shingles & self._redacted.shingles, _SHINGLES), names=self._names()
        )
        if before is None:
            return anchor
        if not before.data:
            return anchor._replace(state="new")
        return self._with_change(anchor, now.shingles, before.shingles)

    def _with_change(self, anchor: Anchor, shingles: set[int], earlier: set[int]) -> Anchor:
        """Adds samples of the shingles that the change brought and took away."""
        assert self._before
        added = (shingles - self._before.shingles) & self._redacted.shingles
        removed = (earlier - self._now.shingles) & self._redacted_before.shingles
        return anchor._replace(
            added=sample(added, _CHANGED_SHINGLES), removed=sample(removed, _CHANGED_SHINGLES)
        )

    def _names(self) -> str:
        """Returns the file's most distinctive symbols, or long words if it is prose, to find it by after a move."""
        names = self._now.last_names
        if outline.suffix_of(self._now.path) in outline.PROSE:
            names = {word.decode() for word in self._redacted.tokens if re.fullmatch(rb"[a-z]{7,14}", word)}
        best_first = sorted(names, key=lambda name: (not is_distinctive(name), -len(name), name))
        return " ".join([name for name in best_first[: 2 * _NAMES] if self.may_name(name)][:_NAMES])

    @cached_property
    def _redacted(self) -> Content:
        return self._now.redacted(self._redact)

    @cached_property
    def _redacted_before(self) -> Content:
        assert self._before
        return self._before.redacted(self._redact)
