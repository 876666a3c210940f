"""From a chat note whose turns have changed to one commit on its project's branch."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gitmem import health, patterns
from gitmem.distill import extract, queue
from gitmem.distill.reconcile import Reconciler
from gitmem.distill.summary import OWN_REQUEST, discard, summarize
from gitmem.model import Finding, Memory, Note, Undone
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.store import Draft, Store
from gitmem.text import count, shorten

OPEN_STEPS_CHECKED = 10


@dataclass
class Distilled:
    chat: str
    commit: str | None = None
    learned: list[Memory] = field(default_factory=list)


def distill_chat(
    store: Store,
    project: Project,
    note: Note,
    changed: set[str],
    *,
    live: bool,
    may_be_global: bool,
    mask: Callable[[str], str] | None = None,
) -> Distilled:
    """Only turns within reach of a changed one are judged again, so a turn's cost does not grow with the chat.

    `live` says that the turns were made just now, and so are the last word whatever the clocks say.
    """
    if note.turns and note.turns[0].request.startswith(OWN_REQUEST):
        return Distilled(note.chat)
    turns = note.visible_turns
    unchanged = next((at for at, turn in enumerate(note.turns) if turn.key in changed), 0)
    first = sum(not turn.hidden for turn in note.turns[:unchanged])
    judged = {turn.key for turn in turns[max(first - extract.REACH, 0) :]}
    draft = project.draft(store)
    here = Reconciler(draft, note, live, checkout=project.checkout)
    everywhere = Reconciler(Draft(store, layout.GLOBAL), note, live)
    if mask:
        here.mask(mask)
        everywhere.mask(mask)
        discard(note)
    with patterns.cached_in(store.home.cache):
        try:
            findings = (
                extract.find(turns[max(first - 2 * extract.REACH, 0) :])
                if any(t.request for t in turns)
                else []
            )
            summarize(note)
            finished = _finish_steps(draft, note, first)
        except Exception as bug:  # the note is still stored, and can be distilled again
            health.log.exception("The distiller failed")
            health.report(
                store.home, "distill", f"The distiller failed with {type(bug).__name__}; see the log."
            )
            findings, judged, finished = [], set(), []
        _reconcile(findings, judged, here, everywhere, may_be_global)
    draft.put(note)
    if store.config.ai_enabled:
        queue.add(store.home, project.branch, note, changed, live)
    # The project's commit comes last: until it exists the turns count as new, and a retry does both again.
    commit_changes(everywhere, [], note.chat, "")
    commit = commit_changes(here, finished, note.chat, note.title)
    return Distilled(note.chat, commit, everywhere.learned + here.learned)


def distill_again(store: Store, project: Project, note: Note, *, may_be_global: bool) -> Distilled:
    """Its memories only. The summary may be the user's own, and a step that they reopened must stay open."""
    turns = note.visible_turns
    judged = {turn.key for turn in turns}
    here = Reconciler(project.draft(store), note, live=False, replay=True)
    everywhere = Reconciler(Draft(store, layout.GLOBAL), note, live=False, replay=True)
    _reconcile(extract.find(turns), judged, here, everywhere, may_be_global)
    if store.config.ai_enabled:
        queue.add(store.home, project.branch, note, judged, live=False)
    shared = commit_changes(everywhere, [], note.chat, "")
    commit = commit_changes(here, [], note.chat, note.title)
    return Distilled(note.chat, commit or shared, everywhere.learned + here.learned)


def commit_changes(reconciler: Reconciler, finished: list[str], chat: str, title: str) -> str | None:
    lines = [
        *(f"Learn {memory.kind}: {memory.text}" for memory in reconciler.learned),
        *(f"Retire {memory.kind}: {memory.text}" for memory in reconciler.retired),
        *(f"Reword {memory.kind}: {memory.text}" for memory in reconciler.reworded),
        *(f"Confirm {memory.kind}: {memory.text}" for memory in reconciler.confirmed),
        *(f"Finish: {step}" for step in finished),
    ]
    if not lines:
        return reconciler.draft.commit(
            shorten(f"Note chat: {title or 'no prompt seen'}", 72), "note", chat=chat
        )
    more = f" (+{count(len(lines) - 1, 'more', 'more')})" if lines[1:] else ""
    subject = shorten(lines[0], 100 - len(more)) + more
    return reconciler.draft.commit(subject, "distill", body=lines if subject != lines[0] else (), chat=chat)


def _reconcile(
    findings: list[Finding], judged: set[str], here: Reconciler, everywhere: Reconciler, may_be_global: bool
) -> None:
    """A change in a project's privacy moves nothing that is already stored."""

    def is_global(finding: Finding) -> bool:
        allowed = everywhere.holds(finding) or (may_be_global and not here.holds(finding))
        return finding.scope == "global" and finding.speaker == "user" and allowed

    findings = [finding for finding in findings if finding.turn in judged]
    shared = [finding for finding in findings if is_global(finding)]
    everywhere.apply(shared, judged, elsewhere=here)
    here.apply([finding for finding in findings if finding not in shared], judged, elsewhere=everywhere)


def _finish_steps(draft: Draft, note: Note, first: int) -> list[str]:
    """Close the next steps, pinned or left by earlier chats, that these turns carried out."""
    catalog = draft.store.catalog
    turns = note.visible_turns[max(first - 2, 0) :]
    finished = []

    def done_since(step: str, time: str) -> bool:
        later = [turn for turn in turns if turn.said > time]
        return bool(later) and extract.finishes(step, later)

    for heading in catalog.open_steps(draft.branch, OPEN_STEPS_CHECKED):
        done = heading.chat != note.chat and done_since(heading.next_step, heading.updated)
        if done and (earlier := catalog.note(draft.branch, heading.chat)):
            earlier.close_next_step()
            draft.put(earlier)
            finished.append(heading.next_step)
    for entry in catalog.pinned_steps(draft.branch):
        if done_since(entry.text, entry.said) and (pinned := draft.memory(entry.id)):
            pinned.undone = Undone.FORGOTTEN
            draft.put(pinned)
            finished.append(entry.text)
    return finished
