"""Finds the memories that bear on a prompt.

A memory earns weight for each word of the prompt that it has, and less where it only has a related word (see
`index.topics`). If the embedding model is installed, closeness in meaning scales that weight up or down. The *fit*
is the weight over what is needed, so 1 is just enough. The constants were set with benchmarks/prompt_memories.py.
"""

from math import sqrt
from sqlite3 import Connection

from gitmem.index.bm25 import STATEMENT_WORDS
from gitmem.index.topics import characters_of, topics_in, topics_of
from gitmem.recall.lookup import Lookup, RecallItem, among
from gitmem.recall.relevance import PromptTerm, Subject, heaviest_first, rarity, specificity
from gitmem.terms import is_unspaced

_MOST_CANDIDATES = 20
_MOST_TERMS, _MOST_WITH_TOPICS = 24, 16
_MOST_PAIRED = 60  # tokens; in a longer prompt, pairs of words are not looked up, to save time
_MOST_EMBEDDED = 300  # characters; the vector of a longer prompt is an average that means little

# How much a word says about a subject, where a name or a rare word says 1.
_COMMON, _COMMON_OF_SOFTWARE, _OF_SOFTWARE, _CHARACTER_PAIR = 0.4, 0.65, 0.85, 0.3
# What is earned in place of that by a word on the same topic, and by one Chinese character of a pair.
_RELATED, _CHARACTER = 0.67, 0.25
_MAIN_TOPIC = 1.45  # times as much, if the memory has several words on the topic
_PHRASE = 0.5
_USUAL_BYTES, _FEWEST_BYTES = 180, 110  # a longer memory has more words by chance
# A cosine that is 0.33 above the usual one doubles the weight. A low one says little, as the model knows few tools.
_MEANING, _LEAST_FOR_MEANING = 3, 0.9
_UNSURE = 0.5  # of the weight; like a passage, such a remark must fit by its words alone

Topics = dict[str, tuple[PromptTerm, float]]  # for each, the prompt's word that is on it, and what it earns


class Match:
    """A memory, with what it has in common with a prompt."""

    def __init__(self, memory: RecallItem, subject: Subject, topics: Topics) -> None:
        self.memory = memory
        shared = [term for term in subject.terms if term.pattern in memory.terms]
        earned = {term: _earns(term) for term in shared}
        for topic, (term, weight) in topics.items():
            if not memory.is_unsure and f" {topic} " in memory.hints:
                weight *= _MAIN_TOPIC if f" {topic} {topic} " in memory.hints else 1
                earned[term] = max(weight, earned.get(term, 0))
        self.words = heaviest_first(shared)
        self.related = [term.token for term in earned if term not in shared]
        weight = sum(earned.values()) + _PHRASE * sum(phrase in memory.terms for phrase in subject.phrases)
        self.fit = weight / (0.85 + 0.15 * max(len(memory.text.encode()), _FEWEST_BYTES) / _USUAL_BYTES)
        self.fit *= _UNSURE * specificity(shared) if memory.is_unsure else 1


def best_memories(db: Connection, prompt: str) -> list[Match]:
    """Return the candidates for a prompt, best fit first, whatever their status."""
    lookup = Lookup(db, "", STATEMENT_WORDS)
    if not lookup.bm25.size:
        return []
    subject = Subject(lookup, prompt, _MOST_TERMS)
    topics = _topics(lookup, subject)
    weights = {term.postings: _earns(term) for term in subject.terms}
    weights |= {lookup.postings(topic): weight for topic, (_, weight) in topics.items()}
    numbers = lookup.bm25.best(weights, _MOST_CANDIDATES)
    matches = [Match(memory, subject, topics) for memory in lookup.where(among(numbers))]
    needed = _needed(subject, lookup.bm25.size)
    trusted = [match.memory.number for match in matches if not match.memory.is_unsure]
    closeness = _closeness(db, subject, trusted) if trusted else {}
    for match in matches:
        match.fit *= max(1 + _MEANING * closeness.get(match.memory.number, 0), _LEAST_FOR_MEANING) / needed
    return sorted(matches, key=lambda match: (match.fit, match.memory.said), reverse=True)


def _says(term: PromptTerm) -> float:
    if topics_of(term.token):
        worth = _COMMON_OF_SOFTWARE if term.is_common else _OF_SOFTWARE
    else:
        worth = _COMMON if term.is_common else 1
    return worth * (_CHARACTER_PAIR if is_unspaced(term.token) else 1)


def _earns(term: PromptTerm) -> float:
    """The root softens rarity, here and for topics: a project has several memories on each of its main subjects."""
    return _says(term) * sqrt(term.rarity)


def _needed(subject: Subject, memories: int) -> float:
    """Return the weight that gives a fit of 1. More words and more memories meet more often by chance."""
    words = max(sum(map(_says, subject.terms)), 2.7)
    return float((0.21 + 0.22 * words) * (max(memories, 15) / 200) ** 0.06)


def _topics(lookup: Lookup, subject: Subject) -> Topics:
    """Return the prompt's topics. Each counts once, however many of its words the prompt has."""
    in_context = topics_in(subject.tokens) if len(subject.tokens) <= _MOST_PAIRED else {}
    topics: Topics = {}
    for term in sorted(subject.terms, key=lambda term: term.is_common)[:_MOST_WITH_TOPICS]:
        own = [topic for topic, tokens in in_context.items() if term.token in tokens]
        shares = dict.fromkeys(own if in_context else topics_of(term.token), _RELATED)
        shares |= dict.fromkeys(characters_of(term.token), _CHARACTER)
        for topic, share in shares.items():
            weight = share * sqrt(rarity(lookup.postings(topic).frequency, lookup.bm25.size))
            topics.setdefault(topic, (term, weight))
    return topics


def _closeness(db: Connection, subject: Subject, numbers: list[int]) -> dict[int, float]:
    model = db.execute("SELECT weights FROM model WHERE weights > ''").fetchone()
    # "That didn't work" is close in meaning to many a memory, and is about none of them.
    if not model or all(term.is_common for term in subject.terms):
        return {}
    from gitmem.search.memory_vectors import closeness

    return closeness(db, model[0], subject.text[:_MOST_EMBEDDED], numbers)
