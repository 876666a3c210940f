"""The default distiller, which stores the agent's closing lines and what the language rules in `extract` find."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from gitmem import health
from gitmem.distill import extract, next_line, remarks, summary
from gitmem.distill.changes import Changes
from gitmem.distill.reconcile import Reconciler
from gitmem.distill.written import Written
from gitmem.model import Finding, Note, Undone
from gitmem.project.checkout import Checkout

OPEN_STEPS_CHECKED = 10


@dataclass
class NewTurns:
    """Distills the turns that changed, and stores the note itself with its summary.

    Only turns within reach of a changed one are judged again, so a turn's cost does not grow with the chat.
    """

    changed: set[str]  # turn keys
    live: bool
    may_be_global: bool
    checkout: Checkout | None
    mask: Callable[[str], str] | None  # hides secrets that were found after earlier turns were stored

    def distill(self, note: Note, here: Changes, everywhere: Changes) -> None:
        turns = note.visible_turns
        unchanged = next((at for at, turn in enumerate(note.turns) if turn.key in self.changed), 0)
        first = sum(not turn.hidden for turn in note.turns[:unchanged])
        judged = {turn.key for turn in turns[max(first - extract.REACH, 0) :]}
        reconcilers = Reconciler(here, note, checkout=self.checkout), Reconciler(everywhere, note)
        if self.mask:
            for reconciler in reconcilers:
                reconciler.mask(self.mask)
            summary.discard(note)
        written = Written(note, *reconcilers, self.may_be_global, self.checkout)
        try:
            has_words = any(turn.request for turn in turns)
            findings = extract.find(turns[max(first - 2 * extract.REACH, 0) :]) if has_words else []
            written.judge(judged)
            summary.summarize(note)
            _finish_steps(here, note, first)
        except Exception as bug:
            _report(bug, here)
            findings, judged = [], set()
        _reconcile(findings, judged, written, *reconcilers, self.may_be_global)
        try:
            remarks.read(note, first, here, everywhere)
        except Exception as bug:
            _report(bug, here)
        here.draft.put(note)


@dataclass
class WholeChat:
    """Distills a stored chat's memories again.

    It leaves the note alone: the summary may be the user's own, and a step that they reopened must stay open.
    """

    may_be_global: bool
    live: bool = False

    def distill(self, note: Note, here: Changes, everywhere: Changes) -> None:
        turns = note.visible_turns
        reconcilers = Reconciler(here, note, replay=True), Reconciler(everywhere, note, replay=True)
        written = Written(note, *reconcilers, self.may_be_global, None)
        _reconcile(
            extract.find(turns), {turn.key for turn in turns}, written, *reconcilers, self.may_be_global
        )
        remarks.read(note, 0, here, everywhere)


def _report(bug: Exception, changes: Changes) -> None:
    """Report a fault in the distiller. The note is still stored, and can be distilled again."""
    health.log.exception("The distiller failed")
    message = f"The distiller failed with {type(bug).__name__}; see the log."
    health.report(changes.draft.store.home, "distill", message)


def _reconcile(
    findings: list[Finding],
    judged: set[str],
    written: Written,
    here: Reconciler,
    everywhere: Reconciler,
    may_be_global: bool,
) -> None:
    """Send each finding to the project's branch or the global one, and carry out the closing lines, turn by turn."""

    def is_global(finding: Finding) -> bool:
        # A change in a project's privacy moves nothing that is already stored.
        allowed = everywhere.holds(finding) or (may_be_global and not here.holds(finding))
        return finding.scope == "global" and finding.speaker == "user" and allowed

    teaching = judged - {turn.key for turn in written.turns if turn.is_tidying}
    findings = [finding for finding in findings if finding.turn in teaching and not written.covers(finding)]
    shared = [finding for finding in findings if is_global(finding)]
    own = [finding for finding in findings if finding not in shared]
    stores = defaultdict(list)
    for scope, other, found in ((everywhere, here, shared), (here, everywhere, own)):
        for finding, passage in scope.match(found, judged):
            stores[finding.turn].append(partial(scope.store, finding, passage, elsewhere=other))
    written.withdraw()
    for turn in (turn for turn in written.turns if turn.key in judged):
        for store in stores[turn.key]:
            store()
        written.follow(turn)


def _finish_steps(changes: Changes, note: Note, first: int) -> None:
    """Close the next steps, pinned or left by earlier chats, that the turns from `first` on carried out."""
    draft, catalog = changes.draft, changes.draft.store.catalog
    turns = note.visible_turns[max(first - 2, 0) :]

    def done_since(step: str, time: str) -> bool:
        later = [turn for turn in turns if turn.said > time]
        return bool(later) and (extract.finishes(step, later) or next_line.closes(step, later))

    for heading in catalog.open_steps(draft.branch, OPEN_STEPS_CHECKED):
        done = heading.chat != note.chat and done_since(heading.next_step, heading.updated)
        if done and (earlier := catalog.note(draft.branch, heading.chat)):
            earlier.close_next_step()
            draft.put(earlier)
            changes.finished_steps.append(heading.next_step)
    for entry in catalog.pinned_steps(draft.branch):
        if done_since(entry.text, entry.said) and (pinned := draft.memory(entry.id)):
            pinned.undone = Undone.FORGOTTEN
            draft.put(pinned)
            changes.finished_steps.append(entry.text)
