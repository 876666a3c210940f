"""From a file as it is, and as it was, to anchors. No name or mark comes from what the redactor would hide."""

import re
from collections.abc import Callable
from functools import cached_property

from gitmem.code import outline
from gitmem.code.content import Content, is_distinctive, last_name, sample
from gitmem.store.anchors import Anchor

Redact = Callable[[str], str]
_MARKS, _CHANGE_MARKS, _NAMES = 8, 4, 5


class Describer:
    def __init__(self, now: Content, redact: Redact, before: Content | None = None) -> None:
        self._now = now
        self._before = before
        self._redact = redact

    def may_name(self, symbol: str) -> bool:
        is_public = self._public.mentions(last_name(symbol)) or (
            self._before is not None and self._public_before.mentions(last_name(symbol))
        )
        return is_public and self._redact(symbol) == symbol

    def of_symbol(self, name: str) -> Anchor:
        now, before = self._now, self._before
        marks = now.marks_only_in(name) & self._public.marks
        if before is None:
            return Anchor(now.path, name, marks=sample(marks, _MARKS))
        if name not in before.spans:
            return Anchor(now.path, name, "new", sample(marks - before.marks, _MARKS))
        anchor = Anchor(now.path, name, marks=sample(marks, _MARKS))
        return self._with_change(anchor, now.marks_around(name), before.marks_around(name))

    def of_file(self) -> Anchor:
        now, before = self._now, self._before
        anchor = Anchor(now.path, marks=sample(now.marks & self._public.marks, _MARKS), names=self._names())
        if before is None:
            return anchor
        if not before.data:
            return anchor._replace(state="new")
        return self._with_change(anchor, now.marks, before.marks)

    def _with_change(self, anchor: Anchor, marks: set[int], earlier: set[int]) -> Anchor:
        assert self._before
        added = (marks - self._before.marks) & self._public.marks
        removed = (earlier - self._now.marks) & self._public_before.marks
        return anchor._replace(added=sample(added, _CHANGE_MARKS), removed=sample(removed, _CHANGE_MARKS))

    def _names(self) -> str:
        names = self._now.last_names
        if outline.suffix_of(self._now.path) in outline.PROSE:
            names = {word.decode() for word in self._public.tokens if re.fullmatch(rb"[a-z]{7,14}", word)}
        telling = sorted(names, key=lambda name: (not is_distinctive(name), -len(name), name))
        return " ".join([name for name in telling[: 2 * _NAMES] if self.may_name(name)][:_NAMES])

    @cached_property
    def _public(self) -> Content:
        return self._now.redacted(self._redact)

    @cached_property
    def _public_before(self) -> Content:
        assert self._before
        return self._before.redacted(self._redact)
