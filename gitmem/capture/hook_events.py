"""Finding the turn that each hook event belongs to. `timeline.py` explains turns and their keys.

Most editors give each prompt an id, its generation, and repeat it in the events that follow. An event without one
belongs to the turn that is under way.
"""

from gitmem.capture.timeline import Timeline, hash_generation, prompt_hash_in
from gitmem.editors.events import Event
from gitmem.model import Turn, digest

_NO_ID = "-"  # the generation of a turn whose prompt a hook reported without an id


class HookEvents:
    """Adds one chat's hook events to its timeline, in the order in which they were spooled."""

    def __init__(self, timeline: Timeline) -> None:
        turns = timeline.turns
        self._timeline = timeline
        self._counted = {event_id for turn in turns for event_id in turn.events}
        self._previous_identity = ""
        # The turn that is under way: the last that a hook reported, or else the last of all.
        self._current = next(
            (turn for turn in reversed(turns) if turn.generation), turns[-1] if turns else None
        )

    def add(self, event: Event, spool_name: str, keep_out: bool) -> None:
        """Adds the event to its turn's update. With `keep_out`, that turn is never stored from now on."""
        timeline, ledger = self._timeline, self._timeline.ledger
        generation = hash_generation(event.generation) if event.generation else ""
        is_duplicate = event.identity == self._previous_identity  # as when a hook is registered twice
        self._previous_identity = event.identity
        # Without a generation, equal payloads in two turns are two events, so only the spool tells them apart.
        event_id = (event.identity if generation else digest(spool_name))[:8]
        if event_id in self._counted:  # delivered again, or a worker was killed between commit and clean-up
            self._current = next(turn for turn in reversed(timeline.turns) if event_id in turn.events)
            return

        if event.kind == "prompt":
            turn: Turn | None = self._turn_for_prompt(event.activity.prompt, generation)
        else:
            turn = self._turn_for_work(generation, may_start=bool(event.activity.steps) and not keep_out)
        if event.kind == "compact" and timeline.turns:
            ledger.compacted = timeline.turns[-1].key
        if turn is None:
            return
        # Closing the chat during a pause must not keep out a turn that had ended before the pause.
        if keep_out and not (event.kind == "end" and turn.ended):
            ledger.kept_out[turn.key] = turn.generation
        if turn.key in ledger.kept_out or turn.hidden or is_duplicate:
            return

        if event.kind == "prompt" or event.activity.steps or event.activity.interjections:
            turn.events.append(event_id)  # any other event can be applied twice without harm
            self._counted.add(event_id)
        turn.said = turn.said or event.activity.said
        timeline.updates[turn.key].hooks.append(event.activity)

    def _turn_for_prompt(self, prompt: str, generation: str) -> Turn:
        """Returns the turn that a prompt begins, which is usually a new one."""
        timeline, current = self._timeline, self._current
        hashed = timeline.hash_prompt(prompt)
        if current and prompt_hash_in(current.key) == hashed and current.generation == (generation or _NO_ID):
            return current
        # The transcript may have brought this turn before its hook did.
        start = timeline.turns.index(current) + 1 if current and current.generation else 0
        unreported = (turn for turn in timeline.turns[start:] if not turn.generation and not turn.hidden)
        turn = next((turn for turn in unreported if prompt_hash_in(turn.key) == hashed), None)
        if turn is None:
            turn = timeline.new_turn(hashed)
            timeline.turns.append(turn)
        turn.generation = generation or _NO_ID
        # Its work may have been spooled before the prompt, since hooks run side by side.
        for early in [other for other in timeline.turns if other is not turn]:
            if timeline.lacks_prompt(early) and not early.hidden and early.generation == generation:
                timeline.fold(early, into=turn)
        self._current = turn
        return turn

    def _turn_for_work(self, generation: str, may_start: bool) -> Turn | None:
        """Returns the turn of any other event. With `may_start`, work that fits none begins one with no prompt."""
        timeline, current = self._timeline, self._current
        if generation:
            for turn in (current, *reversed(timeline.turns)):
                if turn and turn.generation == generation:
                    return turn
        if current:
            # An ended turn still takes a late event, if hooks reported the turn and the event names no other.
            may_be_late = bool(current.generation) and not generation
            if may_be_late or not self._has_ended(current):
                return current
        if not may_start:
            return None
        self._current = timeline.new_turn(timeline.hash_prompt(""))
        self._current.generation = generation
        timeline.turns.append(self._current)
        return self._current

    def _has_ended(self, turn: Turn) -> bool:
        return bool(turn.ended) or any(hook.ended for hook in self._timeline.update_of(turn).hooks)
