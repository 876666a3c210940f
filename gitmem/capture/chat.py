"""Bringing one chat's notes up to date with its new events and its transcript.

Live chats and imported ones both come through `Chat`. Its `commit` is the whole of capture in five steps: find each
update's turn, find each turn's project, learn the secrets, write the turns, and distill and commit each note.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from gitmem import health
from gitmem.capture import line_counts, pause
from gitmem.capture.alignment import merge_transcript
from gitmem.capture.chat_secrets import ChatSecrets
from gitmem.capture.copies import Copies
from gitmem.capture.hook_events import HookEvents
from gitmem.capture.notes import Notes
from gitmem.capture.placement import Placement
from gitmem.capture.recent import read_recent, skippable
from gitmem.capture.scrub import Scrubber
from gitmem.capture.spool import Spooled
from gitmem.capture.timeline import Timeline
from gitmem.capture.turn_writer import TurnWriter
from gitmem.distill.chat import Distilled, distill_chat
from gitmem.editors import registry
from gitmem.editors.events import Activity, Event, Transcript
from gitmem.errors import FormatError
from gitmem.ledger import Ledger
from gitmem.model import Note, Turn, Undone, stamp
from gitmem.project.projects import UNFILED, Project, Projects
from gitmem.redact import redact
from gitmem.store.purges import all_erased
from gitmem.text import one_line, printable, shorten


def chat_id(given: str) -> str:
    """Returns a chat's id as it is stored. It is redacted, since an imported file's name may be anything."""
    return shorten(one_line(redact(printable(given))), 200)


class _PendingEvent(NamedTuple):
    event: Event
    spool_name: str
    keep_out: bool


@dataclass
class _PendingTranscript:
    transcript: Transcript
    default_time: str
    paused: bool
    as_of: str = ""
    skipped: int = 0  # how many of the chat's first turns it leaves out, because only its end was read


class Chat:
    """One update of one chat. Give it events and a transcript, then `commit` once, all under the store's lock."""

    def __init__(
        self,
        projects: Projects,
        chat: str,
        host: str,
        ledger: Ledger,
        roots: list[Project],
        roaming: bool = False,
    ) -> None:
        """`roots` are the projects that the editor has open.

        A `roaming` chat may have been in other projects before, and its earlier turns stay in their notes.
        """
        self._projects = projects
        self._store = projects.store
        self._chat = chat
        self._editor = host
        self._ledger = ledger
        self._placement = Placement(projects, roots)
        self._all_ignored = self._placement.all_ignored
        earlier = map(projects.current, ledger.branches if roaming else [])
        self._projects_with_notes = [*self._placement.roots, *earlier]
        self._erased = all_erased(self._store)
        self._secrets = ChatSecrets(self._store.home, chat, ledger)
        self._scrubber = Scrubber(self._secrets.redactor, [root.checkout for root in roots if root.checkout])
        self._events: list[_PendingEvent] = []
        self._transcript: _PendingTranscript | None = None
        self._opened_notes: dict[int, Notes] = {}  # by how many turns they skip
        self._parent = ""  # the chat that this one is a fork or copy of
        self._is_new_copy = False

    def add_event(self, event: Event, spool_name: str, paused: bool) -> None:
        if event.email:
            self._secrets.redactor.add(event.email)
        self._events.append(_PendingEvent(event, spool_name, keep_out=paused or self._all_ignored))

    def read_transcript(self, last: Spooled) -> None:
        """Reads the editor's own transcript, if there is one. `last` is the newest event that was added."""
        reader = registry.EDITORS.get(self._editor, registry.DEFAULT).transcripts
        if not (path := self._ledger.transcript or reader.locate(self._chat)):
            return
        read = partial(reader.read, Path(path))
        try:
            # After a turn, the transcript's end is enough. When the chat is closed or compacted, all is compared.
            if last.event == "stop" and self._recent_notes():
                size = Path(path).stat().st_size
                transcript, skipped = read_recent(read, size, self._ledger, self._new_prompts)
            else:
                transcript, skipped = read(), 0
        except (FormatError, OSError, ValueError) as fault:  # the hooks alone still make a note
            health.log.info("No transcript at %s: %s", path, fault)
        else:
            self._transcript = _PendingTranscript(transcript, last.time, last.paused, skipped=skipped)

    def add_transcript(self, transcript: Transcript, default_time: str, as_of: str = "") -> None:
        """Adds a transcript that the caller has read. `merge_transcript` explains the two times."""
        self._transcript = _PendingTranscript(transcript, default_time, paused=False, as_of=as_of)

    def commit(self) -> list[Distilled]:
        """Stores all that was added, with one commit for each project whose note has changed."""
        if self._erased.has_chat(self._chat):
            return []
        if self._transcript:
            notes = self._notes(self._transcript.skipped)
        else:
            notes = self._recent_notes() or self._notes(skipped=0)
        read_before = set(self._ledger.read)

        timeline = self._build_timeline(notes)
        placed = self._place_turns(timeline, notes)
        self._learn_secrets(timeline, [turn for turn, _ in placed])

        writer = TurnWriter(timeline, self._scrubber, self._secrets, self._store.config.learn_from_headless)
        changed = {turn.key for turn in timeline.withdrawn}
        for turn, project in placed:
            if writer.write(turn, project.checkout, transcript_came_first=turn.key in read_before):
                changed.add(turn.key)
        masked = self._secrets.mask_earlier(chain(notes.skipped_turns(), timeline.turns))
        changed |= masked

        live = any(update.hooks for update in timeline.updates.values())
        results = [
            self._distill(project, note, changed, live, bool(masked))
            for project, note in notes.updated(timeline.turns)
            if any(turn.key in changed for turn in note.turns)
            # A copy with no turn of its own still gets a note, which says whose copy it is.
            or (self._is_new_copy and not notes.branches and project == self._placement.roots[0])
        ]

        if self._store.config.agent_notes:
            reported = ((turn, timeline.update_of(turn).hooks) for turn, _ in placed)
            line_counts.record(self._store.home, self._chat, self._editor, reported)

        # The ledger is saved last. If we are killed before that, the next run finds the same updates again.
        self._secrets.save()
        self._ledger.branches = sorted({*self._ledger.branches, *notes.branches})
        self._ledger.order = [*notes.skipped_keys, *(turn.key for turn in timeline.turns)]
        self._ledger.save(self._store.home, self._chat)
        return results

    @property
    def _new_prompts(self) -> int:
        return sum(pending.event.kind == "prompt" for pending in self._events)

    def _recent_notes(self) -> Notes | None:
        """Returns the notes' latest turns, or None if the ledger does not know them, so that all must be read."""
        notes = self._notes(skippable(self._ledger, self._new_prompts))
        return notes if not notes.skipped_keys or notes.are_in_ledger else None

    def _notes(self, skipped: int) -> Notes:
        if skipped not in self._opened_notes:
            notes = Notes(self._store.catalog, Note(self._chat, self._editor), self._ledger, skipped)
            for project in self._projects_with_notes:
                notes.open(project)
            self._opened_notes[skipped] = notes
        return self._opened_notes[skipped]

    def _build_timeline(self, notes: Notes) -> Timeline:
        kept_out = notes.kept_out | self._erased.turns
        timeline = Timeline(self._chat, notes.turns(), self._ledger, kept_out, notes.skipped_keys)
        events = HookEvents(timeline)
        for pending in self._events:
            events.add(*pending)
        if self._transcript:
            self._merge_transcript(timeline, self._transcript)
        return timeline

    def _merge_transcript(self, timeline: Timeline, pending: _PendingTranscript) -> None:
        transcript, pauses, now = pending.transcript, pause.intervals(self._store.home), stamp()
        count, original = self._find_copied(transcript)
        copied = {id(entry) for entry in transcript.turns[:count]}
        self._parent, self._is_new_copy = chat_id(transcript.forked_from) or original, bool(original)
        for entry in transcript.turns:
            entry.said = min(entry.said, now)  # a turn dated in the future would outrank all later ones

        def keep_out(entry: Activity) -> bool:
            is_private = pending.paused or self._all_ignored or pause.may_cover(pauses, entry.said)
            return is_private or id(entry) in copied

        merge_transcript(
            timeline, transcript, min(pending.default_time, now), keep_out, min(pending.as_of, now)
        )
        events = [each.event for each in self._events]
        if events and all(event.may_be_headless for event in events):
            # Each such run adds one turn, whose prompt only the transcript has.
            for turn in timeline.turns[-max(sum(event.kind == "end" for event in events), 1) :]:
                asked = timeline.update_of(turn).transcript
                if asked and asked.author == "user" and not turn.request:
                    asked.author = "headless"

    def _find_copied(self, transcript: Transcript) -> tuple[int, str]:
        """Returns how many of the transcript's first turns repeat another chat, and that chat's id."""
        # Once the chat has a turn of its own, the copied ones are known, and its note lists them as kept out.
        has_own_turns = self._ledger.read.keys() - self._ledger.kept_out.keys()
        if has_own_turns or not transcript.turns or self._all_ignored:
            return 0, ""
        named = replace(transcript, chat=self._chat, forked_from=chat_id(transcript.forked_from))
        branches = list(dict.fromkeys(project.branch for project in self._projects_with_notes))
        scrub = partial(self._scrubber.conversation, checkout=self._placement.roots[0].checkout)
        others = [project.branch for project in self._projects.all() if project.branch not in branches]
        return Copies(self._store, branches, others, self._erased, named, scrub).find()

    def _place_turns(self, timeline: Timeline, notes: Notes) -> list[tuple[Turn, Project]]:
        """Returns each turn that has an update, with its project. One that may not be stored is kept out."""
        placed = []
        previous = None
        for turn in timeline.turns:
            project = notes.project_of(turn)
            if update := timeline.updates.get(turn.key):
                project = self._placement.place(update.activities, project, previous)
                if project is None:
                    self._ledger.kept_out[turn.key] = turn.generation
                else:
                    if project not in notes:
                        project = self._projects.register(project)
                    notes.assign(turn, project)
                    placed.append((turn, project))
            previous = project or previous
        return placed

    def _learn_secrets(self, timeline: Timeline, placed: list[Turn]) -> None:
        """Finds the secrets in all updates before any is written, so that each is masked wherever it appears."""
        # A prompt may be nothing but the password that the agent asked for in the turn before.
        standing = (turn for turn in timeline.turns if turn.hidden != Undone.WITHDRAWN)
        for before, turn in pairwise(standing):
            if turn.key in timeline.updates:
                self._secrets.learn_answer(before, timeline.update_of(before), timeline.update_of(turn))
        # Events that were counted before are read too: a killed run may have stored them but not their secrets.
        delivered = [pending.event.activity for pending in self._events if not pending.keep_out]
        updated = [activity for turn in placed for activity in timeline.updates[turn.key].activities]
        self._scrubber.learn(delivered + updated)

    def _distill(
        self, project: Project, note: Note, changed: set[str], live: bool, is_masked: bool
    ) -> Distilled:
        note.kept_out = sorted({*note.kept_out, *self._ledger.kept_out})
        note.forked_from = note.forked_from or self._parent
        return distill_chat(
            self._store,
            project,
            note,
            changed,
            live=live,
            may_be_global=self._placement.privacy(project) == "synced" or project == UNFILED,
            mask=self._secrets.mask if is_masked else None,
        )
