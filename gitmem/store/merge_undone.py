"""Keeping what was undone out of a merge, even where the other machine filed that passage under another memory."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from gitmem.model import Memory, Note, Source, Undone
from gitmem.store.records import Record
from gitmem.store.status import settle
from gitmem.text import overlaps

_KEEPS_OUT = [reason for reason in Undone if reason.keeps_out and reason != Undone.MOVED]


class UndonePassages:
    """The passages that one side has undone, in the records that it changed since the common ancestor."""

    def __init__(self, changed: Iterable[Record]) -> None:
        self._turns: dict[tuple[str, str], Undone] = {}
        self._ids: dict[str, Undone] = {}
        self._quotes: dict[tuple[str, str], list[tuple[str, Undone]]] = defaultdict(list)
        self._standing: set[str] = set()
        for record in changed:
            if isinstance(record, Note):
                hidden = (turn for turn in record.turns if turn.hidden in (Undone.REVERTED, Undone.WITHDRAWN))
                self._turns |= {(record.chat, turn.key): turn.hidden for turn in hidden}
                continue
            for source in record.sources or [Source(record.id)]:
                why = source.undone if source.undone in _KEEPS_OUT else record.undone or source.undone
                if why in _KEEPS_OUT:
                    self._ids[source.id] = why
                    self._quotes[source.chat, source.turn].append((source.quote, why))
                elif not why:
                    self._standing.add(source.id)

    def __bool__(self) -> bool:
        return bool(self._ids or self._turns)

    def applied_to(self, memory: Memory, learned: set[str], is_new: bool) -> Memory:
        """Return the memory with each source in `learned` undone, if its passage was undone here.

        `learned` are the ids of the sources that the other side has added to the memory.
        """
        reasons = {source.id: self._reason(source) for source in memory.sources if source.id in learned}
        if is_new and memory.disputes and memory.sources and (why := reasons.get(memory.sources[0].id)):
            reasons = {source.id: why for source in memory.sources}  # a rival wording goes with its original
        sources = [
            replace(source, undone=source.undone or reasons.get(source.id, Undone.NO))
            for source in memory.sources
        ]
        result = replace(memory, sources=sources)
        settle(result)
        return result

    def _reason(self, source: Source) -> Undone:
        """Return why a source's passage was undone, going by its id, then its turn, then its words."""
        if source.id in self._standing:
            return Undone.NO
        place = (source.chat, source.turn)
        quotes = self._quotes.get(place, []) if source.turn else []
        reworded = (why for quote, why in quotes if overlaps(quote, source.quote))
        return self._ids.get(source.id) or self._turns.get(place) or next(reworded, Undone.NO)
