"""Withdrawing the turns that the user took back, by rewinding the chat or by editing an earlier prompt.

Claude Code and Codex record a rewind in the transcript. Cursor just rewrites the file, so there it is inferred:

    turns     A B C D
    entries   A B E       C and D gave way to a new turn, so they are withdrawn
    entries   C D E       compaction dropped the beginning
    entries   A B         the transcript lags behind the hooks
    entries   A D         lines were lost, since D was read before
    entries   A b E       the file was cut inside B, whereas a rewind keeps whole turns
    entries   E           the file was emptied or deleted, unless E rewords A

Only the first is a rewind. Withdrawing undoes what a turn taught, so in doubt the turn stays.
"""

from collections import Counter, defaultdict

from gitmem.capture.timeline import Timeline, are_alike, hash_entry, hash_generation, prompt_hash_in
from gitmem.editors.events import Activity, Transcript
from gitmem.model import Step, Turn, Undone
from gitmem.text import one_line


def withdraw_recorded(timeline: Timeline, transcript: Transcript) -> None:
    """Withdraws the turns that the transcript itself lists as rewound."""
    if not transcript.rewound:
        return
    ledger = timeline.ledger
    times_still_said = Counter(map(timeline.hash_transcript_prompt, transcript.turns))
    by_prompt: dict[str, list[Turn]] = defaultdict(list)
    for turn in timeline.turns:
        by_prompt[prompt_hash_in(turn.key)].append(turn)

    for entry in transcript.rewound:
        prompt, content = timeline.hash_transcript_prompt(entry), hash_entry(ledger, entry)
        generation = hash_generation(entry.id) if entry.id else None
        found = [turn for turn in by_prompt[prompt] if turn.generation == generation]
        # Without an id to go by, count: the user may have sent the same prompt again after the rewind, so a turn
        # is withdrawn only if more turns have that prompt here than in the transcript.
        standing = [turn for turn in by_prompt[prompt] if turn.hidden != Undone.WITHDRAWN]
        if not found and content not in ledger.rewound and len(standing) > times_still_said[prompt]:
            found = [turn for turn in standing if ledger.read.get(turn.key) == content] or standing
        if found and found[0].hidden != Undone.WITHDRAWN:
            timeline.withdraw(found[0])
    ledger.rewound = sorted({*ledger.rewound, *(hash_entry(ledger, entry) for entry in transcript.rewound)})


def withdraw_replaced(
    timeline: Timeline, known: list[Turn], present: list[Turn], entries: list[Activity]
) -> None:
    """Withdraws the `known` turns that have given way to a new last turn in a rewritten transcript.

    `present` are the turns of the transcript's `entries`, new ones included.
    """
    ledger = timeline.ledger
    present_keys = {turn.key for turn in present}
    keys = [turn.key for turn in known]
    if not present or present_keys.issuperset(keys) or present[-1].key in timeline.read_earlier:
        return  # nothing is missing, or nothing new has taken its place

    # The rewound turns lie between the last turn that survived and the transcript's new last turn.
    latest = present[-1].key
    end = keys.index(latest) if latest in keys else len(keys)
    survivors = [at for at, key in enumerate(keys[:end]) if key in present_keys]
    if survivors:
        start = max((at for at in survivors if keys[at] in timeline.read_earlier), default=survivors[0])
        if _was_cut(timeline, known[start]):
            return
    elif keys[0] not in present_keys and _first_prompt_was_edited(timeline, known, present[0], entries):
        start = 0
    else:
        return
    if ledger.compacted in keys:
        start = max(start, keys.index(ledger.compacted) + 1)

    def may_be_lagging(turn: Turn) -> bool:
        """A prompt that a hook has just reported may simply not be in the transcript yet."""
        return latest not in keys and bool(turn.generation) and turn.key not in ledger.read

    missing = [turn for turn in known[start:end] if turn.key not in present_keys and not may_be_lagging(turn)]
    if missing and not _only_prompt_was_lost(timeline, missing[0], known[start:end]):
        for turn in missing:
            timeline.withdraw(turn)


def _was_cut(timeline: Timeline, turn: Turn) -> bool:
    """Whether the transcript has lost the end of a turn that it had before."""
    entry = timeline.update_of(turn).transcript
    if not entry or turn.key not in timeline.read_earlier:
        return False
    return sum(step.kind == "say" for step in entry.steps) < sum(step.kind == "say" for step in turn.steps)


def _first_prompt_was_edited(
    timeline: Timeline, known: list[Turn], new: Turn, entries: list[Activity]
) -> bool:
    """Tells an edited first prompt from compaction or a lost file, when none of the `known` turns is left.

    A wholly different prompt counts only in place of a chat's single turn. It is too weak a sign to undo more.
    """
    if timeline.ledger.compacted or len(entries) != 1:
        return False
    first, later = known[0], [turn for turn in known[1:] if turn is not new]
    was_just_typed = bool(new.generation) and new.key in timeline.updates and not new.request
    return are_alike(timeline.prompt_of(first), entries[0].prompt) or (
        was_just_typed and not later and first.key in timeline.ledger.read
    )


def _only_prompt_was_lost(timeline: Timeline, missing: Turn, neighbours: list[Turn]) -> bool:
    """Whether the missing turn's work now shows under another turn, as when the file lost just its prompt's line."""
    work = _texts(timeline.steps_of(missing))
    for turn in neighbours:
        if entry := timeline.update_of(turn).transcript:
            gained = _texts(entry.steps) - _texts(timeline.steps_of(turn))
            # Stored steps are shortened, so their texts may differ. A turn that has grown is evidence enough.
            has_grown = turn.key in timeline.read_earlier and len(entry.steps) > len(turn.steps)
            if has_grown or work & gained:
                return True
    return False


def _texts(steps: list[Step]) -> Counter[str]:
    return Counter(one_line(step.text) for step in steps)
