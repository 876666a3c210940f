"""Lining a transcript up with the turns that are already known. `timeline.py` explains turns and their keys.

An entry is one turn as the transcript has it. Entries are matched to turns by their prompts, much as `diff` matches
lines, and an entry without a match becomes a new turn:

    turns     A  B  C  D
    entries         C  D' E     compaction dropped A and B, D' is D with a mention expanded, and E is new
    result    A  B  C  D  E

A turn that the transcript lacks stays as it is, unless `rewinds.py` finds that the user took it back.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher

from gitmem.capture import rewinds
from gitmem.capture.timeline import SHORT_PROMPT, Timeline, are_alike, hash_entry, prompt_hash_in
from gitmem.editors.events import Activity, Transcript
from gitmem.model import Turn, Undone

# Aligning is quadratic at worst; past this many turns on a side, only the latest are aligned.
MAX_ALIGNED = 1500

Matches = dict[int, Turn]  # by the entry's index in the transcript


def merge_transcript(
    timeline: Timeline,
    transcript: Transcript,
    default_time: str = "",
    keep_out: Callable[[Activity], bool] = lambda entry: False,
    as_of: str = "",
) -> None:
    """Adds a transcript's new turns to the timeline, and gives an update to each turn that it says more of.

    `default_time` dates the entries that have no time. `keep_out` says which new entries must not be stored.
    `as_of` is given only for an export or other copy, which may be stale, partial or reworded. It is its last time.
    """
    rewinds.withdraw_recorded(timeline, transcript)

    entries = transcript.turns
    hashes = [timeline.hash_transcript_prompt(entry) for entry in entries]
    known = [t for t in timeline.turns if t.hidden != Undone.WITHDRAWN and not timeline.lacks_prompt(t)]
    matches = _match_equal_prompts(known, hashes)
    _match_reworded_prompts(timeline, known, entries, matches, is_copy=bool(as_of))

    # A copy may leave out any turn, so it can show a rewind only after the last turn that both have.
    ending = _from_last_match(known, matches) if as_of else []
    if any(turn.said > as_of for turn in ending[1:]):  # the user went back, and the copy has the old ending
        entries, hashes, ending = entries[: max(matches) + 1], hashes[: max(matches) + 1], []

    ignored = _repeated_by_compaction(timeline, known, entries, hashes) | _withdrawn(
        timeline, transcript, hashes
    )
    present: list[Turn] = []  # the transcript's turns, in its order
    new_after: dict[str, list[Turn]] = defaultdict(list)  # by the key of the known turn that they follow
    previous_key = ""
    for at, entry in enumerate(entries):
        if turn := matches.get(at):
            previous_key = turn.key
        elif at in ignored:
            continue
        else:
            turn = timeline.new_turn(hashes[at])
            turn.said = entry.said or default_time
            new_after[previous_key].append(turn)
            if keep_out(entry) or turn.key in timeline.kept_out:
                timeline.ledger.kept_out[turn.key] = ""
        present.append(turn)
        # A copy's wording never replaces a stored prompt.
        _record_entry(timeline, turn, replace(entry, prompt="") if as_of and turn.request else entry)

    if not (transcript.is_append_only or transcript.damaged_lines or transcript.is_incomplete):
        rewinds.withdraw_replaced(timeline, ending if as_of else known, present, entries)
    _insert(timeline, new_after, present)
    _adopt_promptless_work(timeline, present)


def _match_equal_prompts(known: list[Turn], hashes: list[str]) -> Matches:
    known_hashes = [prompt_hash_in(turn.key) for turn in known]
    common = 0  # the length of the common beginning, which is usually all
    while common < min(len(known), len(hashes)) and known_hashes[common] == hashes[common]:
        common += 1
    matches = dict(enumerate(known[:common]))
    # The rest is compared backwards, because after compaction a repeated "yes" is the latest one.
    ours, theirs = (side[common:][::-1][:MAX_ALIGNED] for side in (known_hashes, hashes))
    for in_ours, in_theirs, size in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks():
        for step in range(size):
            matches[len(hashes) - 1 - in_theirs - step] = known[len(known) - 1 - in_ours - step]
    return matches


def _match_reworded_prompts(
    timeline: Timeline, known: list[Turn], entries: list[Activity], matches: Matches, is_copy: bool
) -> None:
    """Adds to `matches` the entries whose prompt a hook worded differently: garbled, or not yet expanded.

    The only candidate for an entry is the turn that follows the previous match.
    """
    ledger = timeline.ledger
    taken = {turn.key for turn in matches.values()}
    index_of = {turn.key: at for at, turn in enumerate(known)}
    following = 0
    for at, entry in enumerate(entries):
        if at not in matches and following < len(known):
            turn = known[following]
            only_hooks_know_it = bool(turn.generation) and turn.key not in ledger.read
            # A kept-out turn has no prompt to compare. Its place decides, or its words would be stored as new.
            fits_by_place = turn.key in ledger.kept_out and (bool(matches) or at == len(entries) - 1)
            if (
                (is_copy or only_hooks_know_it)
                and turn.key not in taken
                and (fits_by_place or are_alike(timeline.prompt_of(turn), entry.prompt))
            ):
                matches[at] = turn
                timeline.link_wording(entry, turn)
        if at in matches:
            following = index_of[matches[at].key] + 1


def _from_last_match(known: list[Turn], matches: Matches) -> list[Turn]:
    """Returns the last matched turn and all that follow it."""
    last = matches[max(matches)] if matches else None
    return next((known[at:] for at, turn in enumerate(known) if turn is last), [])


def _repeated_by_compaction(
    timeline: Timeline, known: list[Turn], entries: list[Activity], hashes: list[str]
) -> set[int]:
    """Returns the entries that, if unmatched, are compaction's echo of a prompt that a hook has reported.

    Had the user really said it again, a hook would have reported that too.
    """
    reported = {prompt_hash_in(turn.key) for turn in known if turn.generation}
    return {
        at
        for at, hashed in enumerate(hashes)
        if hashed in reported and (timeline.ledger.compacted or len(entries[at].prompt) > SHORT_PROMPT)
    }


def _withdrawn(timeline: Timeline, transcript: Transcript, hashes: list[str]) -> set[int]:
    """Returns the entries that, if unmatched, are withdrawn turns in an old copy of the transcript."""
    withdrawn = {prompt_hash_in(turn.key) for turn in timeline.turns if turn.hidden == Undone.WITHDRAWN}
    # A transcript that records the rewind is not old. If it still has the prompt, the user has sent it again.
    withdrawn -= {timeline.hash_transcript_prompt(entry) for entry in transcript.rewound}
    return {at for at, hashed in enumerate(hashes) if hashed in withdrawn}


def _record_entry(timeline: Timeline, turn: Turn, entry: Activity) -> None:
    """Notes in the ledger that the entry was read, and makes it the turn's update if it has changed since."""
    ledger = timeline.ledger
    hashed = hash_entry(ledger, entry)
    has_changed = ledger.read.get(turn.key) != hashed or not turn.request
    ledger.read[turn.key] = hashed
    if has_changed and not turn.hidden and turn.key not in ledger.kept_out:
        timeline.updates[turn.key].transcript = entry


def _insert(timeline: Timeline, new_after: dict[str, list[Turn]], present: list[Turn]) -> None:
    """Puts each new turn after the turn that it follows in the transcript, and after any dropped or withdrawn there."""
    present_keys = {turn.key for turn in present}
    waiting = new_after.get("", [])
    ordered: list[Turn] = []
    for turn in timeline.turns:
        is_ahead_of_transcript = turn.generation and turn.key not in timeline.ledger.read and not turn.hidden
        if turn.key in present_keys or is_ahead_of_transcript:
            ordered += waiting
            waiting = new_after.get(turn.key, [])
        ordered.append(turn)
    timeline.turns = ordered + waiting


def _adopt_promptless_work(timeline: Timeline, present: list[Turn]) -> None:
    """Moves work whose prompt no hook reported, as in `cursor-agent -p`, into its turn in the transcript.

    That is the first turn that ran the same command, or else the latest that no hook has reported.
    """
    candidates = [turn for turn in present if not turn.generation and turn.key in timeline.updates]

    def has_step(turn: Turn, text: str | None) -> bool:
        return any(step.text == text for each in timeline.updates[turn.key].activities for step in each.steps)

    for work in [turn for turn in timeline.turns if timeline.lacks_prompt(turn) and not turn.hidden]:
        if candidates:
            command = next((step.text for step in timeline.steps_of(work) if step.kind == "run"), None)
            owner = next((turn for turn in candidates if has_step(turn, command)), candidates[-1])
            timeline.fold(work, into=owner)
            candidates.remove(owner)
