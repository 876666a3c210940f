"""A chat's notes while they are being brought up to date. It has one in each project that it worked in."""

from collections.abc import Iterator
from dataclasses import replace

from gitmem.distill import extract
from gitmem.ledger import Ledger
from gitmem.model import Note, PartialNote, Turn
from gitmem.project.projects import Project
from gitmem.store.catalog import Catalog


class Notes:
    """The notes of one chat. The chat's first `skipped` turns are left as they are, and mostly not even read."""

    def __init__(self, catalog: Catalog, blank: Note, ledger: Ledger, skipped: int = 0) -> None:
        self.skipped_keys = ledger.order[:skipped]
        self._skipped = set(self.skipped_keys)
        self._catalog = catalog
        self._blank = blank
        self._ledger = ledger
        self._notes: dict[str, tuple[Project, Note]] = {}
        self._branch_of: dict[str, str] = {}  # by turn key

    def __contains__(self, project: Project) -> bool:
        return project.branch in self._notes

    @property
    def branches(self) -> set[str]:
        """The memory branches that have a note of the chat, or are about to."""
        return {
            *self._branch_of.values(),
            *(branch for branch, (_, note) in self._notes.items() if note.path),
        }

    @property
    def kept_out(self) -> set[str]:
        """The keys of the turns that any of the notes says must not be stored."""
        return {key for _, note in self._notes.values() for key in note.kept_out}

    @property
    def are_in_ledger(self) -> bool:
        """Whether the ledger knows every turn read. Another machine, or a killed run, may have added some."""
        return self._branch_of.keys() <= set(self._ledger.order)

    def open(self, project: Project) -> None:
        """Reads the project's note of the chat, or starts an empty one."""
        if project not in self:
            # The distiller judges a turn by the ones before it, so those are read too.
            latest = len(self._ledger.order) - len(self._skipped) + 2 * extract.REACH
            note = self._catalog.note(project.branch, self._blank.chat, latest if self._skipped else None)
            note = note or replace(self._blank, turns=[], extra={})
            self._notes[project.branch] = (project, note)
            self._branch_of = {turn.key: project.branch for turn in note.turns} | self._branch_of

    def project_of(self, turn: Turn) -> Project | None:
        return self._notes[self._branch_of[turn.key]][0] if turn.key in self._branch_of else None

    def assign(self, turn: Turn, project: Project) -> None:
        """Decides that the turn is stored in this project's note."""
        self.open(project)
        self._branch_of[turn.key] = project.branch

    def turns(self) -> list[Turn]:
        """Returns the turns that are not skipped, in order. One that was kept out has its key and no words."""
        stored = {turn.key: turn for _, note in self._notes.values() for turn in note.turns}
        for key, generation in self._ledger.kept_out.items():
            stored.setdefault(key, Turn(key, "", generation=generation))
        order = [key for key in self._ledger.order if key in stored]
        if len(order) < len(stored):  # another machine has added turns, and the note knows best where
            order = list(dict.fromkeys([*order, *stored]) if self._ledger.kept_out else stored)
        return [stored[key] for key in order if key not in self._skipped]

    def skipped_turns(self) -> Iterator[Turn]:
        """Yields the skipped turns. It reads the notes whole after all, so that changes to them are stored."""
        for branch, (project, note) in self._notes.items():
            if isinstance(note, PartialNote):
                note = self._catalog.note(branch, note.chat) or note
                self._notes[branch] = (project, note)
            yield from (turn for turn in note.turns if turn.key in self._skipped)

    def updated(self, turns: list[Turn]) -> Iterator[tuple[Project, Note]]:
        """Yields each note, with its share of `turns` in place of those that `Notes.turns` gave."""
        for branch, (project, note) in self._notes.items():
            own = (turn for turn in turns if self._branch_of.get(turn.key) == branch)
            note.turns = [turn for turn in note.turns if turn.key in self._skipped]
            note.turns += [turn for turn in own if turn.prompt or turn.steps or turn.hidden]
            yield project, note
