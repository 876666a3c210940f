"""Writing a turn's raw update into the stored turn, redacted and shortened."""

from dataclasses import replace

from gitmem.capture.chat_secrets import ChatSecrets
from gitmem.capture.scrub import Scrubber
from gitmem.capture.steps import add_from_hook, add_from_transcript
from gitmem.capture.timeline import Timeline, TurnUpdate
from gitmem.code.changes import changed_by
from gitmem.code.work_tree import WorkTree
from gitmem.distill.gate.heard import note_heard
from gitmem.editors.events import Activity
from gitmem.model import Step, Turn
from gitmem.project.checkout import Checkout
from gitmem.store.anchors import store_anchors
from gitmem.text import printable


class TurnWriter:
    """Applies the updates in one timeline. The scrubber must already have learned their secrets."""

    def __init__(
        self, timeline: Timeline, scrubber: Scrubber, secrets: ChatSecrets, learn_from_headless: bool
    ) -> None:
        self._timeline = timeline
        self._scrubber = scrubber
        self._secrets = secrets
        self._authors_who_are_the_user = ("user", "headless") if learn_from_headless else ("user",)
        self._positions: dict[str, tuple[str, str]] = {}  # by checkout, since asking starts git

    def write(self, turn: Turn, checkout: Checkout | None, transcript_came_first: bool) -> bool:
        """Adds the turn's update to it, and returns whether the turn must be stored again."""
        update = self._timeline.updates[turn.key]
        before = replace(turn, steps=[replace(step) for step in turn.steps])
        turn.saw_private = turn.saw_private or any(map(self._scrubber.touches_private, update.activities))
        # Only hooks report a turn as it happens, while the checkout still stands where the turn was made.
        if update.hooks and checkout and not turn.commit and not turn.request:
            turn.branch, turn.commit = self._position(checkout)

        with_output: list[Step] = []
        for hook in update.hooks:
            turn.ended = hook.ended or turn.ended
            for step in self._scrubbed_steps(hook, turn, checkout):
                add_from_hook(turn.steps, step, transcript_came_first, with_output)
        if entry := update.transcript:
            turn.ended = turn.ended or entry.ended
            add_from_transcript(turn.steps, self._scrubbed_steps(entry, turn, checkout))

        self._write_prompt(turn, update, checkout)
        turn.has_read = turn.has_read or any(each.read for each in update.activities)
        note_heard(turn, self._scrubber.shown(update.activities), self._secrets.redactor.scrub)
        if checkout:
            self._write_anchors(turn, update, before, checkout)
        return turn != before or any(hook.steps for hook in update.hooks)

    def _write_prompt(self, turn: Turn, update: TurnUpdate, checkout: Checkout | None) -> None:
        """The user's words go in `prompt`. A program's go in a step, where nothing takes them for the user's."""
        # A hook may garble a prompt, so the transcript's wording comes first.
        accounts = [*filter(None, [update.transcript]), *([] if turn.request else update.hooks)]
        request = next((self._scrubber.prompt(each.prompt, checkout) for each in accounts if each.prompt), "")
        if request and not turn.brief:
            authors = {activity.author for activity in update.activities if activity.prompt}
            if not authors.issubset(self._authors_who_are_the_user):
                turn.prompt = ""
                turn.steps.insert(0, Step("brief", request))
            elif not turn.prompt.startswith(request):  # what follows it there are interjections
                turn.prompt = request
        for text in (text for activity in update.activities for text in activity.interjections):
            words = self._scrubber.prompt(text, checkout)
            if words and f"\n\n{words}\n\n" not in f"\n\n{turn.prompt}\n\n":
                turn.prompt = f"{turn.prompt}\n\n{words}".strip()

    def _write_anchors(self, turn: Turn, update: TurnUpdate, before: Turn, checkout: Checkout) -> None:
        """Records which code the turn changed. A transcript adds only the files that no hook has reported."""
        by_hooks = self._scrubber.written(update.hooks, checkout)
        by_transcript = self._scrubber.written([update.transcript] if update.transcript else [], checkout)
        known = {step.text for step in before.steps if step.kind == "edit"} | by_hooks.keys()
        by_transcript = {path: texts for path, texts in by_transcript.items() if path not in known}
        for edits, live in ((by_hooks, True), (by_transcript, False)):
            if edits:
                store_anchors(turn, changed_by(WorkTree(checkout), edits, self._secrets.mask_code, live))

    def _scrubbed_steps(self, activity: Activity, turn: Turn, checkout: Checkout | None) -> list[Step]:
        steps = []
        todos = None  # an update of the to-do list may name only the items that changed
        for raw in activity.steps:
            if raw.kind == "todos":
                step = todos = self._scrubber.todos(raw, todos or self._todos_at(turn), checkout)
            else:
                step = self._scrubber.step(raw, activity, checkout, turn.saw_private)
            if step:
                steps.append(step)
        return steps

    def _todos_at(self, turn: Turn) -> Step | None:
        """Returns the to-do list as it stood at this turn."""
        turns = self._timeline.turns
        last = next(at for at in reversed(range(len(turns))) if turns[at] is turn)
        visible = (earlier for earlier in reversed(turns[: last + 1]) if not earlier.hidden)
        return next((step for earlier in visible for step in earlier.steps if step.kind == "todos"), None)

    def _position(self, checkout: Checkout) -> tuple[str, str]:
        """Returns the code branch and commit that are checked out."""
        top = str(checkout.top)
        if top not in self._positions:
            branch, commit = checkout.position()
            self._positions[top] = (self._secrets.redactor.scrub(printable(branch)), commit[:12])
        return self._positions[top]
