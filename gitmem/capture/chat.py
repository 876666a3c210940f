"""Bringing one chat's notes up to date with its new events and its transcript."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

from gitmem import health
from gitmem.capture import pause
from gitmem.capture.chat_secrets import ChatSecrets
from gitmem.capture.copies import Copies
from gitmem.capture.notes import Notes
from gitmem.capture.placement import Placement
from gitmem.capture.recent import read_recent, skippable
from gitmem.capture.scrub import Scrubber
from gitmem.capture.spool import Spooled
from gitmem.capture.steps import add_from_hook, add_from_transcript
from gitmem.capture.timeline import Timeline
from gitmem.code.changes import changed_by
from gitmem.code.work_tree import WorkTree
from gitmem.distill.chat import Distilled, distill_chat
from gitmem.editors import registry
from gitmem.editors.events import Activity, Event, Transcript
from gitmem.errors import FormatError
from gitmem.ledger import Ledger
from gitmem.model import Note, Step, Turn, Undone, stamp
from gitmem.project.checkout import Checkout
from gitmem.project.projects import UNFILED, Project, Projects
from gitmem.redact import redact
from gitmem.store.anchors import store_anchors
from gitmem.store.purges import all_erased
from gitmem.text import one_line, printable, shorten


def chat_id(given: str) -> str:
    """As it is stored. An imported file's name may be anything."""
    return shorten(one_line(redact(printable(given))), 200)


@dataclass
class _Reading:
    """A transcript, or its end after `skipped` turns, with the circumstances in which it was read."""

    transcript: Transcript
    undated: str
    paused: bool
    as_of: str = ""
    skipped: int = 0


class Chat:
    """Give it events and a transcript, then `commit` once. The caller holds the store's lock throughout."""

    def __init__(
        self,
        projects: Projects,
        chat: str,
        host: str,
        ledger: Ledger,
        roots: list[Project],
        roaming: bool = False,
    ) -> None:
        """A `roaming` chat leaves its earlier turns in the projects where they were made."""
        self._projects = projects
        self._store = projects.store
        self._chat = chat
        self._host = host
        self._ledger = ledger
        self._placement = Placement(projects, roots)
        self._known_projects = [
            *self._placement.roots,
            *map(projects.current, ledger.branches if roaming else []),
        ]
        self._erased = all_erased(self._store)
        checkouts = [project.checkout for project in roots if project.checkout]
        self._secrets = ChatSecrets(self._store.home, chat, ledger)
        self._scrubber = Scrubber(self._secrets.redactor, checkouts)
        self._all_ignored = self._placement.all_ignored
        self._events: list[tuple[Event, str, bool]] = []
        self._reading: _Reading | None = None
        self._parent = ""  # the chat that this one is a fork or copy of
        self._is_new_copy = False
        self._heard_before = set(ledger.read)
        self._positions: dict[str, tuple[str, str]] = {}
        # These are made once it is known how much of the chat is needed.
        self._opened: int | None = None  # how many turns `_notes` skips
        self._notes: Notes
        self._timeline: Timeline

    def add_event(self, event: Event, delivery: str, paused: bool) -> None:
        if event.email:
            self._secrets.redactor.add(event.email)
        self._events.append((event, delivery, paused or self._all_ignored))

    def read_transcript(self, last: Spooled) -> None:
        """Add what the editor's own transcript holds. `last` is the newest event taken so far."""
        reader = registry.part(self._host, "transcript")
        if not (path := self._ledger.transcript or reader.locate(self._chat)):
            return
        read = partial(reader.read, Path(path))
        try:
            # When the chat is closed or compacted, all of it is compared once more.
            if last.event == "stop" and self._notes_follow_ledger():
                transcript, skipped = read_recent(
                    read, Path(path).stat().st_size, self._ledger, self._prompts
                )
            else:
                transcript, skipped = read(), 0
        except (FormatError, OSError, ValueError) as fault:  # the hooks alone still make a note
            health.log.info("No transcript at %s: %s", path, fault)
        else:
            self._reading = _Reading(transcript, last.time, last.paused, skipped=skipped)

    def add_transcript(
        self, transcript: Transcript, undated: str, paused: bool = False, as_of: str = ""
    ) -> None:
        """`undated` stands in for the times that it lacks. `as_of` is the last time in an export or other copy."""
        self._reading = _Reading(transcript, undated, paused, as_of)

    def commit(self) -> list[Distilled]:
        if self._erased.has_chat(self._chat):
            return []
        timeline = self._build_timeline()
        placed = self._place_turns()
        self._learn_answers()
        # All that was delivered, since a killed run may have committed some of it without saving its secrets.
        delivered = [event.activity for event, _, withheld in self._events if not withheld]
        self._scrubber.learn(
            [*delivered, *(a for turn, _ in placed for a in timeline.news[turn.key].activities)]
        )
        changed = {turn.key for turn, project in placed if self._absorb(turn, project)}
        changed.update(turn.key for turn in timeline.withdrawn)
        masked = self._secrets.mask_earlier(chain(self._notes.skipped_turns(), timeline.turns))
        results = [
            self._distill(project, note, changed | masked, bool(masked))
            for project, note in self._notes.updated(timeline.turns)
            if any(turn.key in changed or turn.key in masked for turn in note.turns)
            # A copy with no turn of its own still gets a note, which says whose copy it is.
            or (self._is_new_copy and not self._notes.branches and project == self._placement.roots[0])
        ]
        self._ledger.branches = sorted({*self._ledger.branches, *self._notes.branches})
        self._secrets.save()
        self._ledger.order = [*self._notes.skipped_keys, *(turn.key for turn in timeline.turns)]
        self._ledger.save(self._store.home, self._chat)
        return results

    @property
    def _prompts(self) -> int:
        return sum(event.kind == "prompt" for event, _, _ in self._events)

    def _build_timeline(self) -> Timeline:
        reading = self._reading
        if reading:
            self._open_notes(reading.skipped)
        elif not self._notes_follow_ledger():
            self._open_notes(skipped=0)
        kept_out = self._notes.kept_out | self._erased.turns
        self._timeline = Timeline(
            self._chat, self._notes.turns(), self._ledger, kept_out, self._notes.skipped_keys
        )
        for event, delivery, withheld in self._events:
            self._timeline.add_event(event, delivery, withheld)
        if reading:
            self._merge_transcript(reading)
        return self._timeline

    def _notes_follow_ledger(self) -> bool:
        """Opens the notes' latest turns. If the ledger knows them all, the earlier ones can be left unread."""
        self._open_notes(skippable(self._ledger, self._prompts))
        return not self._notes.skipped_keys or self._notes.are_in_ledger

    def _open_notes(self, skipped: int) -> None:
        if self._opened != skipped:
            self._notes = Notes(self._store.catalog, Note(self._chat, self._host), self._ledger, skipped)
            self._opened = skipped
            for project in self._known_projects:
                self._notes.open(project)

    def _merge_transcript(self, reading: _Reading) -> None:
        transcript, pauses, now = reading.transcript, pause.intervals(self._store.home), stamp()
        count, original = self._find_copied(transcript)
        copied = {id(activity) for activity in transcript.turns[:count]}
        self._parent, self._is_new_copy = chat_id(transcript.forked_from) or original, bool(original)
        for activity in transcript.turns:
            activity.said = min(activity.said, now)  # a turn dated in the future would outrank all later ones

        def withhold(activity: Activity) -> bool:
            is_private = reading.paused or self._all_ignored or pause.may_cover(pauses, activity.said)
            return is_private or id(activity) in copied

        self._timeline.add_transcript(
            transcript, min(reading.undated, now), withhold, min(reading.as_of, now)
        )

    def _find_copied(self, transcript: Transcript) -> tuple[int, str]:
        """Asked only until the chat has a turn of its own. From then on its note lists the copied ones."""
        own = self._ledger.read.keys() - self._ledger.sealed.keys()
        if own or not transcript.turns or self._all_ignored:
            return 0, ""
        checkout = self._placement.roots[0].checkout

        def scrubbed(activity: Activity) -> Turn:
            turn = Turn("", self._scrubber.prompt(activity.prompt, checkout))
            prose = replace(activity, steps=[step for step in activity.steps if step.kind == "say"])
            turn.steps = self._steps(prose, turn, checkout, self._scrubber.touches_private(activity))
            return turn

        named = replace(transcript, chat=self._chat, forked_from=chat_id(transcript.forked_from))
        branches = list(dict.fromkeys(project.branch for project in self._known_projects))
        return Copies(self._store, branches, self._erased, named, scrubbed).find()

    def _distill(self, project: Project, note: Note, changed: set[str], is_masked: bool) -> Distilled:
        note.kept_out = sorted({*note.kept_out, *self._ledger.sealed})
        note.forked_from = note.forked_from or self._parent
        return distill_chat(
            self._store,
            project,
            note,
            changed,
            live=any(news.hooks for news in self._timeline.news.values()),
            may_be_global=self._placement.privacy(project) == "synced" or project == UNFILED,
            mask=self._secrets.mask if is_masked else None,
        )

    def _learn_answers(self) -> None:
        """A prompt may be nothing but the password that the agent asked for in the turn before."""
        news = {key: each.activities for key, each in self._timeline.news.items()}
        standing = (turn for turn in self._timeline.turns if turn.hidden != Undone.WITHDRAWN)
        for before, turn in pairwise(standing):
            if turn.key in news:
                self._secrets.learn_answer(before, news.get(before.key, []), news[turn.key])

    def _place_turns(self) -> list[tuple[Turn, Project]]:
        """The turns that have news, each with its project. One that may not be kept is sealed."""
        placed = []
        previous = None
        for turn in self._timeline.turns:
            project = self._notes.project_of(turn)
            if news := self._timeline.news.get(turn.key):
                project = self._placement.place(news.activities, project, previous)
                if project is None:
                    self._ledger.sealed[turn.key] = turn.generation
                else:
                    if project not in self._notes:
                        project = self._projects.register(project)
                    self._notes.assign(turn, project)
                    placed.append((turn, project))
            previous = project or previous
        return placed

    def _absorb(self, turn: Turn, project: Project) -> bool:
        """Scrubs a turn's news and adds it to the turn. True if the turn is new or has changed."""
        news, checkout = self._timeline.news[turn.key], project.checkout
        before = replace(turn, steps=[replace(step) for step in turn.steps])
        wary = turn.saw_private = turn.saw_private or any(
            map(self._scrubber.touches_private, news.activities)
        )
        if news.hooks and checkout and not turn.commit and not turn.request:
            turn.branch, turn.commit = self._position(checkout)
        with_output: list[Step] = []
        for activity in news.hooks:
            turn.ended = activity.ended or turn.ended
            for step in self._steps(activity, turn, checkout, wary):
                add_from_hook(turn.steps, step, turn.key in self._heard_before, with_output)
        if heard := news.transcript:
            turn.ended = turn.ended or heard.ended
            add_from_transcript(turn.steps, self._steps(heard, turn, checkout, wary))
        self._absorb_words(turn, checkout)
        if checkout:
            self._note_code(turn, before, checkout)
        return turn != before or any(activity.steps for activity in news.hooks)

    def _absorb_words(self, turn: Turn, checkout: Checkout | None) -> None:
        """The user's words go in `prompt`. A program's go in a step, where nothing takes them for the user's."""
        news = self._timeline.news[turn.key]
        # A hook may garble a prompt, so the transcript's wording comes first.
        accounts = [news.transcript] if news.transcript and news.transcript.prompt else []
        accounts += [] if turn.request else news.hooks
        request = next((self._scrubber.prompt(each.prompt, checkout) for each in accounts if each.prompt), "")
        users = ("user", "headless") if self._store.config.learn_from_headless else ("user",)
        if request and not turn.brief and any(a.prompt and a.author not in users for a in news.activities):
            turn.prompt = ""
            turn.steps.insert(0, Step("brief", request))
        elif request and not turn.brief and not turn.prompt.startswith(request):
            turn.prompt = request
        for text in (text for activity in news.activities for text in activity.interjections):
            words = self._scrubber.prompt(text, checkout)
            if words and f"\n\n{words}\n\n" not in f"\n\n{turn.prompt}\n\n":
                turn.prompt = f"{turn.prompt}\n\n{words}".strip()

    def _note_code(self, turn: Turn, before: Turn, checkout: Checkout) -> None:
        """A transcript adds only the files that no hook has told of."""
        news = self._timeline.news[turn.key]
        hooked = self._scrubber.written(news.hooks, checkout)
        heard = self._scrubber.written([news.transcript] if news.transcript else [], checkout)
        known = {step.text for step in before.steps if step.kind == "edit"} | hooked.keys()
        heard = {path: texts for path, texts in heard.items() if path not in known}
        for edits, live in ((hooked, True), (heard, False)):
            if edits:
                tree = WorkTree(checkout)
                store_anchors(turn, changed_by(tree, edits, self._secrets.mask_code, live))

    def _steps(self, activity: Activity, turn: Turn, checkout: Checkout | None, wary: bool) -> list[Step]:
        steps = []
        todos = None
        for raw in activity.steps:
            if raw.kind == "todos":
                step = todos = self._scrubber.todos(raw, todos or self._todos(turn), checkout)
            else:
                step = self._scrubber.step(raw, activity, checkout, wary)
            if step:
                steps.append(step)
        return steps

    def _todos(self, turn: Turn) -> Step | None:
        """The to-do list as it stood at this turn."""
        turns = self._timeline.turns
        end = next(at for at in range(len(turns) - 1, -1, -1) if turns[at] is turn) + 1
        return next(
            (s for t in reversed(turns[:end]) for s in t.steps if s.kind == "todos" and not t.hidden), None
        )

    def _position(self, checkout: Checkout) -> tuple[str, str]:
        place = str(checkout.top)
        if place not in self._positions:
            branch, commit = checkout.position()
            self._positions[place] = (self._secrets.redactor.scrub(printable(branch)), commit[:12])
        return self._positions[place]
