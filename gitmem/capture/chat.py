"""Bringing one chat's notes up to date with its new events and its transcript."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from gitmem import health
from gitmem.capture import pause
from gitmem.capture.chat_secrets import ChatSecrets
from gitmem.capture.ledger import Ledger
from gitmem.capture.placement import Placement
from gitmem.capture.scrub import Scrubber
from gitmem.capture.spool import Spooled
from gitmem.capture.steps import add_from_hook, add_from_transcript
from gitmem.capture.timeline import Timeline
from gitmem.code.changes import changed_by
from gitmem.code.work_tree import WorkTree
from gitmem.distill.chat import Distilled, distill_chat
from gitmem.errors import FormatError
from gitmem.hosts import registry
from gitmem.hosts.events import Activity, Event
from gitmem.model import Note, Step, Turn
from gitmem.project.checkout import Checkout
from gitmem.project.projects import UNFILED, Project, Projects
from gitmem.purge.finishing import all_known
from gitmem.redact import redact
from gitmem.store import erasures
from gitmem.store.artifacts import store_anchors
from gitmem.text import one_line, printable, shorten


def chat_id(given: str) -> str:
    """As it is stored. An imported file's name may be anything."""
    return shorten(one_line(redact(printable(given))), 200)


class Chat:
    """The caller holds the store's lock from here to `commit`."""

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
        self._notes: dict[str, tuple[Project, Note]] = {}
        for project in [*self._placement.roots, *map(projects.current, ledger.branches if roaming else [])]:
            self._admit(project)
        self._homes = {turn.key: branch for branch, (_, note) in self._notes.items() for turn in note.turns}
        kept_out = {key for _, note in self._notes.values() for key in note.kept_out}
        erased = erasures.union(all_known(self._store, {}).values())
        self._timeline = Timeline(chat, self._known_turns(), ledger, kept_out | erased.turns)
        checkouts = [project.checkout for project in roots if project.checkout]
        self._secrets = ChatSecrets(self._store.home, chat, ledger)
        self._scrubber = Scrubber(self._secrets.redactor, checkouts)
        self._is_erased = erased.has_chat(chat)
        self._all_ignored = self._placement.all_ignored
        self._delivered: list[Activity] = []  # also those that a killed run had already committed
        self._heard_before = set(ledger.read)
        self._positions: dict[str, tuple[str, str]] = {}

    def add_event(self, event: Event, delivery: str, paused: bool) -> None:
        if event.email:
            self._secrets.redactor.add(event.email)
        withhold = paused or self._all_ignored
        self._delivered += [] if withhold else [event.activity]
        self._timeline.add_event(event, delivery, withhold)

    def read_transcript(self, last: Spooled) -> None:
        """Add what the editor's own transcript holds. `last` is the newest event taken so far."""
        reader = registry.part(self._host, "transcript")
        path = self._ledger.transcript or reader.locate(self._chat)
        try:
            heard = reader.read(Path(path)).turns if path else []
        except (FormatError, OSError, ValueError) as fault:  # the hooks alone still make a note
            health.log.info("No transcript at %s: %s", path, fault)
            return
        self.add_transcript(heard, last.time, last.paused)

    def add_transcript(
        self, heard: list[Activity], undated: str, paused: bool = False, as_of: str = ""
    ) -> None:
        pauses = pause.intervals(self._store.home)
        self._timeline.add_transcript(
            heard,
            undated,
            lambda activity: paused or self._all_ignored or pause.may_cover(pauses, activity.said),
            as_of,
        )

    def commit(self) -> list[Distilled]:
        if self._is_erased:
            return []
        timeline = self._timeline
        placed = self._place_turns()
        self._learn_answers()
        self._scrubber.learn(
            [*self._delivered, *(a for turn, _ in placed for a in timeline.news[turn.key].activities)]
        )
        changed = {turn.key for turn, project in placed if self._absorb(turn, project)}
        changed.update(turn.key for turn in timeline.withdrawn)
        masked = self._secrets.mask_earlier(timeline.turns)
        mask = self._secrets.mask if masked else None
        changed |= masked
        live = any(news.hooks for news in timeline.news.values())
        results = []
        for project, note in self._notes.values():
            turns = [turn for turn in timeline.turns if self._homes.get(turn.key) == project.branch]
            note.turns = [turn for turn in turns if turn.prompt or turn.steps or turn.hidden]
            if any(turn.key in changed for turn in note.turns):
                shared = self._placement.privacy(project) == "synced" or project == UNFILED
                note.kept_out = sorted({*note.kept_out, *self._ledger.sealed})
                results.append(
                    distill_chat(
                        self._store, project, note, changed, live=live, may_be_global=shared, mask=mask
                    )
                )
        self._ledger.branches = sorted({*self._ledger.branches, *self._homes.values()})
        self._secrets.save()
        self._ledger.order = [turn.key for turn in timeline.turns]
        self._ledger.save(self._store.home, self._chat)
        return results

    def _learn_answers(self) -> None:
        """A prompt may be nothing but the password that the agent asked for in the turn before."""
        news = {key: each.activities for key, each in self._timeline.news.items()}
        standing = (turn for turn in self._timeline.turns if turn.hidden != "withdrawn")
        for before, turn in pairwise(standing):
            if turn.key in news:
                self._secrets.learn_answer(before, news.get(before.key, []), news[turn.key])

    def _known_turns(self) -> list[Turn]:
        turns = {turn.key: turn for _, note in self._notes.values() for turn in note.turns}
        for key, generation in self._ledger.sealed.items():
            turns.setdefault(key, Turn(key, "", generation=generation))
        if turns.keys() <= set(self._ledger.order):
            return [turns[key] for key in self._ledger.order if key in turns]
        order = [key for key in self._ledger.order if key in turns]  # another machine has added to the note
        return [turns[key] for key in (dict.fromkeys([*order, *turns]) if self._ledger.sealed else turns)]

    def _admit(self, project: Project) -> None:
        if project.branch not in self._notes:
            note = self._store.catalog.note(project.branch, self._chat) or Note(self._chat, self._host)
            self._notes[project.branch] = (project, note)

    def _place_turns(self) -> list[tuple[Turn, Project]]:
        """The turns that have news, each with its project. One that may not be kept is sealed."""
        placed = []
        previous = None
        for turn in self._timeline.turns:
            project = self._notes[self._homes[turn.key]][0] if turn.key in self._homes else None
            if news := self._timeline.news.get(turn.key):
                project = self._placement.place(news.activities, project, previous)
                if project is None:
                    self._ledger.sealed[turn.key] = turn.generation
                else:
                    if project.branch not in self._notes:
                        project = self._projects.register(project)
                    self._admit(project)
                    self._homes[turn.key] = project.branch
                    placed.append((turn, project))
            previous = project or previous
        return placed

    def _absorb(self, turn: Turn, project: Project) -> bool:
        """True if the turn is new or has changed."""
        news, checkout = self._timeline.news[turn.key], project.checkout
        before = replace(turn, steps=[replace(step) for step in turn.steps])
        wary = any(map(self._scrubber.touches_private, news.activities)) or turn.extra.get("private", False)
        if wary:
            turn.extra["private"] = True
        if news.hooks and checkout and not turn.commit and not turn.prompt:
            turn.branch, turn.commit = self._position(checkout)
        with_output: list[Step] = []
        for activity in news.hooks:
            turn.prompt = turn.prompt or self._scrubber.prompt(activity.prompt, checkout)
            turn.ended = activity.ended or turn.ended
            for step in self._steps(activity, turn, checkout, wary):
                add_from_hook(turn.steps, step, turn.key in self._heard_before, with_output)
        if heard := news.transcript:
            turn.prompt = self._scrubber.prompt(heard.prompt, checkout) or turn.prompt
            turn.ended = turn.ended or heard.ended
            add_from_transcript(turn.steps, self._steps(heard, turn, checkout, wary))
        if checkout:
            self._note_code(turn, before, checkout)
        return turn != before or any(activity.steps for activity in news.hooks)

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
