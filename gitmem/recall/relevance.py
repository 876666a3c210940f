"""Whether a memory, or a stretch of a chat, is on a prompt's subject. A fit of 1 is just enough."""

from gitmem.recall.lookup import Item, Lookup, Term
from gitmem.recall.vocabulary import CONCLUDING
from gitmem.recall.words import Word, folded, pairs, words

_HEAD, _TAIL = 2500, 1000  # of a long prompt: the request stands before or after what was pasted
_MOST_TERMS = 36
_MOST_CANDIDATES = 120
_MOST_MEMORIES = 20
_BEFORE, _AFTER = 6, 14  # passages around the best one
_REACH = 2500  # characters from the best passage at which a word counts half
_PAIR_WEIGHT = 0.25
_UNKNOWN_SHARE = 0.5  # a word that no chat has may be a new subject, or new words for an old one
_USUAL_LENGTH = 3000  # a longer stretch holds more words by chance
_SPRAWLING, _SPRAWLING_NEEDS = 8000, 1.3  # a long working session is mostly a log of activity
_CONCLUDED = 1.15  # a chat that came to a conclusion is worth more than a discussion
_STANDING_OUT = 0.25
_BY_REPEATS = (0, 0.6, 0.9, 1.1, 1.2)


class Subject:
    """What a text is about."""

    def __init__(self, lookup: Lookup, text: str, most_terms: int = _MOST_TERMS) -> None:
        self.text = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"
        self.terms = [lookup.term(word) for word in _most_telling(words(self.text), most_terms)]
        self.weight = sum(term.weight * (1 if term.spread else _UNKNOWN_SHARE) for term in self.terms)
        self.pairs = pairs(self.text)[:most_terms]


class Stretch:
    """The part of a chat around the passage that shares most with a subject."""

    def __init__(self, items: list[Item], anchor: Item) -> None:
        self.items = items
        self.anchor = anchor
        self.chat = anchor.chat
        self.said = max(item.said for item in items)
        texts = [b"" if item.kind == "chat" and item is not anchor else folded(item.text) for item in items]
        at = items.index(anchor)
        self._text = b"".join(texts)
        self._start = sum(map(len, texts[:at]))
        self._end = self._start + len(texts[at])
        self._numbers = {item.number for item in items}
        self.fit = 0.0
        self.shared: list[str] = []

    def overlap(self, subject: Subject) -> tuple[float, list[Term]]:
        """A word counts for more the nearer it is, and when the chat keeps coming back to it."""
        total, shared = 0.0, []
        for term in subject.terms:
            if term.spread and (times := term.word.count_in(self._text)):
                nearness = max(map(self._nearness, term.word.needles))
                repeats = _BY_REPEATS[min(times + term.word.is_name, 4)]
                total += term.weight_beyond(self._numbers) * nearness * repeats
                shared.append(term)
        total += _PAIR_WEIGHT * sum(map(self._nearness, subject.pairs))
        return total * (_USUAL_LENGTH / max(len(self._text), 1000)) ** 0.2, shared

    def judge(self, subject: Subject) -> None:
        overlap, shared = self.overlap(subject)
        self.shared = names(shared)
        needed = _SPRAWLING_NEEDS if len(self._text) > _SPRAWLING else 1
        openings = " ".join(item.text[:30] for item in self.items if item.kind == "reply").lower()
        needed /= _CONCLUDED if any(map(openings.__contains__, CONCLUDING)) else 1
        self.fit = overlap / needed / (1.35 + 0.17 * subject.weight) * enough_words(shared, 2)

    def _nearness(self, needle: bytes) -> float:
        after = self._text.find(needle, self._start)
        if 0 <= after < self._end:
            return 1
        before = self._text.rfind(needle, 0, self._start + 1)
        distances = [after - self._end] * (after >= 0) + [self._start - before] * (before >= 0)
        return 0.9 * _REACH / (_REACH + min(distances)) if distances else 0


def candidates(lookup: Lookup, subject: Subject, most_chats: int) -> tuple[list[Item], list[Stretch]]:
    """The memories and the stretches that are worth judging."""
    memories: list[int] = []
    anchors: dict[str, int] = {}
    for number, chat, position in lookup.likeliest(subject.terms, _MOST_CANDIDATES):
        if position < 0:
            memories.append(number)
        elif len(anchors) < most_chats and not anchors.get(chat):  # a chat's summary yields to its passages
            anchors[chat] = position
    stretches = []
    for chat, position in anchors.items():
        items = lookup.passages(chat, position - _BEFORE, position + _AFTER)
        stretches += [Stretch(items, item) for item in items if item.position == position][:1]
    return lookup.numbered(memories[:_MOST_MEMORIES]), stretches


def best_first(stretches: list[Stretch], subject: Subject) -> list[Stretch]:
    """A chat that stands far above the field, on several words, is no chance match even if it fits loosely."""
    for stretch in stretches:
        stretch.judge(subject)
    ranked = sorted(stretches, key=lambda stretch: -stretch.fit)
    field = ranked[2].fit if ranked[2:] else 0  # the second may be its amendment
    if ranked and len(ranked[0].shared) >= 3:
        lead = ranked[0].fit / max(field, 0.01)
        ranked[0].fit *= 1 + _STANDING_OUT * min(max(lead - 1.2, 0), 1)
    return ranked


def memory_fit(memory: Item, subject: Subject) -> tuple[float, list[str]]:
    """A memory is short, so it may fit by being mostly in the prompt as well as by covering it."""
    text = folded(memory.text)
    shared = [term for term in subject.terms if term.spread and term.word.count_in(text)]
    overlap = sum(term.weight for term in shared) + _PAIR_WEIGHT * sum(pair in text for pair in subject.pairs)
    size = len(text) / 25  # about the weight of its words
    needed = min(0.35 + 0.4 * subject.weight, 0.6 + 0.15 * subject.weight + 0.15 * size)
    return overlap / needed * enough_words(shared, 1), names(shared)


def enough_words(shared: list[Term], least: int) -> float:
    """Common words alone make no subject."""
    telling = sum(2 if term.word.is_name else 1 for term in shared if not term.word.common)
    return min(telling / least, 1) ** 2


def names(shared: list[Term]) -> list[str]:
    return [term.word.text for term in sorted(shared, key=lambda term: -term.weight)]


def _most_telling(found: list[Word], most: int) -> list[Word]:
    """Among equals, those nearest to either end of the text."""
    order = sorted(range(len(found)), key=lambda at: (found[at].common, min(at, 2 * (len(found) - at))))
    return [found[at] for at in sorted(order[:most])]
