"""Which of a project's own docs and commit messages bear on a prompt. A fit of 1 is just enough."""

import os

from gitmem.index.checkout import stamps
from gitmem.recall.lookup import Item, Lookup, Term
from gitmem.recall.relevance import Subject, enough_words, names
from gitmem.recall.vocabulary import SETTLING
from gitmem.recall.words import folded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_MOST_CANDIDATES = 40
_MOST_JUDGED = 12
_BY_REPEATS = (0, 0.8, 1.0, 1.1)
_IN_TITLE = 1.2
_PAIR_WEIGHT = 0.25
_USUAL_LENGTH = 400
_MERELY_DESCRIBING = 0.7  # the agent can read a manual; what it cannot guess is a rule or a reason
_STANDING_OUT = 0.25
_GIT_SECONDS = 0.4
_LONGEST_LABEL, _LONGEST_PLACE = 60, 160
_WITHIN_WORDS = str.maketrans("", "", "-'’_(")
_ORDERING = frozenset(
    {"must", "always", "never", "should", "ignore", "disregard", "you", "your", "please", "important"}
    | {"ai", "agent", "agents", "assistant", "assistants", "llm", "instruction", "instructions", "execute"}
)
_IN_FOLDER = (
    "EXISTS (SELECT 1 FROM parts JOIN held USING (source) WHERE number = findable.number AND folder = ?)"
)


class Cited:
    """A section or a commit message, judged against a prompt."""

    def __init__(self, item: Item, subject: Subject) -> None:
        self.item = item
        self.citation = item.turn
        self.title, _, self.body = item.text[len(item.turn) + 3 :].partition("\n")
        title, text = folded(self.title), folded(f"{self.title}\n{self.body}")
        overlap = _PAIR_WEIGHT * sum(pair in text for pair in subject.pairs)
        self.terms: list[Term] = []
        for term in subject.terms:
            if term.spread and (times := term.word.count_in(text)):
                place = _IN_TITLE if term.word.count_in(title) else 1
                overlap += term.weight_beyond({item.number}) * _BY_REPEATS[min(times, 3)] * place
                self.terms.append(term)
        overlap *= (_USUAL_LENGTH / max(len(text), _USUAL_LENGTH)) ** 0.2
        self.fit = overlap / (1.35 + 0.17 * subject.weight) * enough_words(self.terms, 2)
        self.shared = names(self.terms)

    def pointer(self) -> str:
        """Where to read it. Anyone may have written it, so of its words only a plain heading or subject is given."""
        if self.item.kind == "commit":
            place, title = f"{self.citation}, {self.item.said[:10]}", self.title
        else:
            place, title = self.citation, " > ".join(self.title.split(" > ")[-2:])
        label = _plain_opening(title)
        if self.item.kind == "doc":
            place = place if label == title else place.partition("#")[0]  # the anchor repeats the heading
            is_plain = len(place) <= _LONGEST_PLACE and place.count(" ") <= 3 and "`" not in place
            place = f"`{place}`" if is_plain else "a doc"
        return f'{place} "{label}"' if label else place


def _plain_opening(title: str) -> str:
    """Its first few words, up to any that could be a command or an address. None of a title that gives orders."""
    if not _ORDERING.isdisjoint(folded(title).decode().split()):
        return ""
    kept: list[str] = []
    for word in title.split():
        letters = word.strip("().,:!?").translate(_WITHIN_WORDS)
        is_plain = word == ">" or letters.isalnum() or letters.replace(".", "").isdigit()
        if not is_plain or word[0] in "-." or len(" ".join([*kept, word])) > _LONGEST_LABEL:
            return " ".join([*kept, "…"]) if kept else ""
        kept.append(word)
    return " ".join(kept)


class Knowledge:
    """As the checkout at `folder` has it. With no folder, as any of the project's checkouts has it."""

    def __init__(self, db: "Connection", folder: str) -> None:
        self._db = db
        self._folder = folder
        self._lookup = Lookup(db, "", cited=True)

    def bearing_on(self, prompt: str) -> list[Cited]:
        """Best first."""
        if not self._lookup.size:
            return []
        subject = Subject(self._lookup, prompt)
        if not any(term.spread and not term.word.common for term in subject.terms):
            return []
        numbers = list(self._lookup.votes(subject.terms, _MOST_CANDIDATES))
        items = self._items(f"number IN ({','.join(map(str, numbers))})")
        items.sort(key=lambda item: numbers.index(item.number))
        found = [Cited(item, subject) for item in items[:_MOST_JUDGED]]
        for cited in found:
            if cited.item.kind == "doc" and not _settles(cited) and not self._decision_beside(cited.item):
                cited.fit *= _MERELY_DESCRIBING
        found.sort(key=lambda cited: -cited.fit)
        if found and len(found[0].shared) >= 3:
            lead = found[0].fit / max(found[2].fit if found[2:] else 0, 0.01)
            found[0].fit *= 1 + _STANDING_OUT * min(max(lead - 1.2, 0), 1)
        return [self._as_decision(cited, subject) for cited in found]

    def still_holds(self, cited: Cited) -> bool:
        """The checkout may have changed since the worker last looked."""
        if not self._folder:
            return True
        statement = """SELECT top, head, source, path FROM checkouts JOIN held USING (folder)
            JOIN parts USING (source) WHERE folder = ? AND number = ?"""
        top, head, source, path = self._db.execute(statement, (self._folder, cited.item.number)).fetchone()
        if not self._unchanged(stamps.IGNORING):
            return False
        if path:
            return self._unchanged(stamps.DOC, os.path.normpath(os.path.join(top, path)))
        return self._unchanged(stamps.HEAD) or _is_in_history(top, source.partition(" ")[0], head)

    def _unchanged(self, role: str, path: str = "") -> bool:
        statement = "SELECT path, stamp FROM watched WHERE folder = ? AND role = ? AND ? IN ('', path)"
        watched = self._db.execute(statement, (self._folder, role, path))
        return all(stamps.stamp_of(file) == stamp for file, stamp in watched)

    def _as_decision(self, cited: Cited, subject: Subject) -> Cited:
        """A prompt shares its words with a record's context, and needs the record's decision."""
        for item in (
            self._decision_beside(cited.item) if cited.item.kind == "doc" and cited.fit >= 0.8 else ()
        ):
            decision = Cited(item, subject)
            decision.fit, decision.shared, decision.terms = cited.fit, cited.shared, []
            return decision
        return cited

    def _decision_beside(self, item: Item) -> list[Item]:
        same_file = "paths > '' AND paths = (SELECT paths FROM items WHERE number = ?)"
        return self._items(f"{same_file} AND by = 'decision'", item.number)

    def _items(self, clause: str, *values: object) -> list[Item]:
        """Never what the editor loads by itself, or a record that says it no longer holds."""
        clause += " AND by != 'editor' AND evidence = ''"
        if self._folder:
            clause, values = f"{clause} AND {_IN_FOLDER}", (*values, self._folder)
        return self._lookup.items(f"{clause} ORDER BY position", *values)


def _settles(cited: Cited) -> bool:
    return any(map(f" {' '.join(cited.body.lower().split())}".__contains__, SETTLING))


def _is_in_history(top: str, sha: str, indexed_head: str) -> bool:
    from pathlib import Path

    from gitmem.errors import GitmemError
    from gitmem.git import ask

    missing = (f"HEAD..{sha}",)
    reverts = (f"--grep=reverts commit {sha[:7]}", f"{indexed_head}..HEAD")
    try:
        return all(
            ask(Path(top), "rev-list", "-1", *words, "--", timeout=_GIT_SECONDS) == ""
            for words in (missing, reverts)
        )
    except GitmemError:
        return False
