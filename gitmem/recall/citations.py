"""Finds the sections of a project's own docs, and its commit messages, that bear on a prompt.

Anyone may have written these, so the agent is only pointed to them, and their text is never quoted.
"""

import os
from sqlite3 import Connection

from gitmem.index.bm25 import CHECKOUT_WORDS
from gitmem.index.checkout import stamps
from gitmem.recall.cues import SETTLING
from gitmem.recall.lookup import Lookup, RecallItem, among
from gitmem.recall.relevance import PHRASE_WEIGHT, Subject, heaviest_first, lead_bonus, specificity
from gitmem.stemming import without_accents
from gitmem.terms import terms, tokens

_MOST_CANDIDATES = 40
_MOST_JUDGED = 12
_BY_REPEATS = (0, 0.8, 1.0, 1.1)  # a term's worth, by how often the text has it
_TITLE_BONUS = 1.2
_USUAL_LENGTH = 400  # characters; a longer text has more terms by chance
_MERELY_DESCRIBING = 0.7  # the agent can read a manual; what it cannot guess is a rule or a reason
_GIT_SECONDS = 0.4
_LONGEST_LABEL, _LONGEST_PLACE = 60, 160
_WITHIN_WORDS = str.maketrans("", "", "-'’_(")
# A title with one of these words may be an order to the agent.
_ORDERING = frozenset(
    {"must", "always", "never", "should", "ignore", "disregard", "you", "your", "please", "important"}
    | {"ai", "agent", "agents", "assistant", "assistants", "llm", "instruction", "instructions", "execute"}
)
_IN_FOLDER = (
    "EXISTS (SELECT 1 FROM parts JOIN held USING (source) WHERE number = findable.number AND folder = ?)"
)


class Citation:
    """A section of a doc or a commit message, with its fit to a prompt."""

    def __init__(self, item: RecallItem, subject: Subject) -> None:
        self.item = item
        self._place = item.turn
        self.title, _, self.body = item.text.removeprefix(f"[{self._place}] ").partition("\n")
        title = f" {' '.join(terms(self.title))} "
        text = item.terms.removeprefix(f" {' '.join(terms(self._place))}")
        shared = [term for term in subject.terms if term.pattern in text]
        phrases = [phrase for phrase in subject.phrases if phrase in text]
        if item.kind == "doc":
            # A manual uses its project's names all over. So `run_pending` is one word there, and not three.
            names = " ".join(term.token for term in shared if term.is_identifier)
            parts = [term for term in shared if not term.is_identifier and term.token in names]
            shared = [term for term in shared if term not in parts]
            phrases = [phrase for phrase in phrases if not any(part.pattern in phrase for part in parts)]
        overlap = PHRASE_WEIGHT * len(phrases)
        for term in shared:
            repeats = _BY_REPEATS[min(text.count(term.pattern), len(_BY_REPEATS) - 1)]
            overlap += (
                term.weight_outside({item.number}) * repeats * (_TITLE_BONUS if term.pattern in title else 1)
            )
        overlap *= (_USUAL_LENGTH / max(len(text), _USUAL_LENGTH)) ** 0.2
        self.fit: float = overlap / subject.needed * specificity(shared)
        self.shared = heaviest_first(shared)

    def pointer(self) -> str:
        """Say where to read it. Of its own words, only a harmless heading or subject line is given."""
        place, label = self._place, self.label
        if self.item.kind == "commit":
            place = f"{place}, {self.item.said[:10]}"
        else:
            if label != self._heading():  # the fragment repeats the heading
                place = place.partition("#")[0]
            is_plain = len(place) <= _LONGEST_PLACE and place.count(" ") <= 3 and "`" not in place
            place = f"`{place}`" if is_plain else "a doc"
        return f'{place} "{label}"' if label else place

    def _heading(self) -> str:
        """Return a commit's subject, or a section's heading, after its parent's if that is harmless."""
        if self.item.kind == "commit":
            return self.title
        *parents, own = self.title.split(" > ")[-2:]
        return " > ".join([*(parent for parent in parents if _harmless_start(parent) == parent), own])

    @property
    def label(self) -> str:
        """As much of that as is harmless."""
        return _harmless_start(self._heading())

    def gives_rule_or_reason(self) -> bool:
        body = f" {' '.join(self.body.lower().split())}"
        return any(cue in body for cue in SETTLING)


class Citations:
    """The docs and commits of the checkout at `folder`. With no folder, those of all the project's checkouts."""

    def __init__(self, db: Connection, folder: str) -> None:
        self._db = db
        self._folder = folder
        self._lookup = Lookup(db, "", CHECKOUT_WORDS)

    def bearing_on(self, prompt: str) -> list[Citation]:
        """Return the candidates for a prompt, best fit first."""
        subject = Subject(self._lookup, prompt)
        if not subject.is_known:
            return []
        numbers = subject.best_items(_MOST_CANDIDATES)
        items = sorted(self._where(among(numbers)), key=lambda item: numbers.index(item.number))
        found = [Citation(item, subject) for item in items[:_MOST_JUDGED]]
        found = [each for each in found if self._can_be_found(each)]
        for each in found:
            if each.item.kind == "doc" and not each.gives_rule_or_reason() and not self._decisions(each.item):
                each.fit *= _MERELY_DESCRIBING
        found.sort(key=lambda each: -each.fit)
        if found:
            found[0].fit *= lead_bonus([each.fit for each in found], found[0].shared)
        return [self._as_decision(each, subject) for each in found]

    def is_current(self, citation: Citation) -> bool:
        """Whether the checkout still has it, unchanged and not ignored, since the worker last looked."""
        if not self._folder:
            return True
        statement = """SELECT top, head, source, path FROM checkouts JOIN held USING (folder)
            JOIN parts USING (source) WHERE folder = ? AND number = ?"""
        top, head, source, path = self._db.execute(statement, (self._folder, citation.item.number)).fetchone()
        if not self._unchanged(stamps.IGNORING):
            return False
        if path:
            return self._unchanged(stamps.DOC, os.path.normpath(os.path.join(top, path)))
        return self._unchanged(stamps.HEAD) or _is_in_history(top, source.partition(" ")[0], head)

    def _can_be_found(self, citation: Citation) -> bool:
        """Whether its pointer leads to it. A path alone does so only for a doc of one passage."""
        if citation.item.kind == "commit" or citation.label:
            return True
        same_file = "paths > '' AND paths = (SELECT paths FROM items WHERE number = ?) AND position = 1"
        return not self._where(same_file, citation.item.number)

    def _unchanged(self, role: str, path: str = "") -> bool:
        statement = "SELECT path, stamp FROM watched WHERE folder = ? AND role = ? AND ? IN ('', path)"
        watched = self._db.execute(statement, (self._folder, role, path))
        return all(stamps.stamp_of(file) == stamp for file, stamp in watched)

    def _as_decision(self, citation: Citation, subject: Subject) -> Citation:
        """Point to a decision record's decision, although it is the record's context that matches the prompt."""
        if citation.item.kind == "doc" and citation.fit >= 0.8 and (found := self._decisions(citation.item)):
            decision = Citation(found[0], subject)
            decision.fit, decision.shared = citation.fit, citation.shared
            return decision
        return citation

    def _decisions(self, item: RecallItem) -> list[RecallItem]:
        """Return the sections of the same file that state a decision."""
        same_file = "paths > '' AND paths = (SELECT paths FROM items WHERE number = ?)"
        return self._where(f"{same_file} AND by = 'decision'", item.number)

    def _where(self, clause: str, *values: object) -> list[RecallItem]:
        """Leaves out files that the editor loads by itself, and records that say they no longer hold."""
        clause += " AND by != 'editor' AND evidence = ''"
        if self._folder:
            clause, values = f"{clause} AND {_IN_FOLDER}", (*values, self._folder)
        return self._lookup.where(f"{clause} ORDER BY position", *values)


def _harmless_start(title: str) -> str:
    """Return a title's first words, up to any that could be a command or an address. An order gives none."""
    if not _ORDERING.isdisjoint(map(without_accents, tokens(title.lower()))):
        return ""
    kept: list[str] = []
    for word in title.split():
        letters = word.strip("().,:!?").translate(_WITHIN_WORDS)
        is_plain = word == ">" or letters.isalnum() or letters.replace(".", "").isdigit()
        if not is_plain or word[0] in "-." or len(" ".join([*kept, word])) > _LONGEST_LABEL:
            return " ".join([*kept, "…"]) if kept else ""
        kept.append(word)
    return " ".join(kept)


def _is_in_history(top: str, sha: str, indexed_head: str) -> bool:
    """Ask git whether HEAD still has the commit, and no commit since `indexed_head` has reverted it."""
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
