"""Reads a chat's turns for what speaks against stored memories: the user's later words, and runs that fail again.

It needs no closing line, and the words need be no memory themselves. Only the user's own sentences are read, and of
a run only the command is quoted. As a rule a memory is put in doubt. It ends only if the user plainly says so.

earlier   finds the memories that held before a turn
words     what the user contradicts, takes back, or says did not work
runs      the fixes and commands that a failing run disproves
"""

from gitmem import failures
from gitmem.distill.changes import Changes
from gitmem.distill.remarks import runs, words
from gitmem.distill.remarks.earlier import Earlier
from gitmem.model import Memory, Note, Turn, Undone
from gitmem.text import shorten


def read(note: Note, first: int, here: Changes, everywhere: Changes) -> None:
    """Read the visible turns from `first` on, once the distiller has stored what they teach."""
    earlier = Earlier(note, here, everywhere)
    for at, turn in enumerate(earlier.turns):
        if at >= first and not turn.is_tidying:
            for remark in words.remarks(earlier, at):
                _follow(remark, earlier, turn)
        if at >= first - failures.MOST_TURNS_TO_FIX:  # a failure just before them may since have been mended
            _follow_runs(earlier, at)


def _follow(remark: words.Remark, earlier: Earlier, turn: Turn) -> None:
    here, old, note = earlier.here, remark.about, earlier.note
    home = here if here.draft.memory(old.id) else earlier.everywhere
    # If the turn's own memory replaced it and it holds again, the user has taken these words back.
    if old.id in home.gone or any(
        old.id in each.supersedes for each in earlier.cited_at(note.chat, turn.key)
    ):
        return
    # What was said for all projects ends only in the chat that said it. Elsewhere this project may be the exception.
    may_end = home is here or all(source.chat == note.chat for source in old.standing_sources)
    if remark.is_plain and may_end and not old.pinned:
        home.drop(old, remark.said, note, turn, is_change=remark.is_change)
    elif not _is_disputed(old, earlier):
        here.doubt(old, remark.said, note, turn)


def _follow_runs(earlier: Earlier, at: int) -> None:
    here, turn = earlier.here, earlier.turns[at]
    if not any(step.outcome == "failed" for step in turn.steps):
        return
    found = {old.id: (old, command) for old, command in runs.disproved(earlier, at)}
    for name, (old, command) in found.items():
        if name not in earlier.catalog.doubts(here.draft.branch) and not _is_disputed(old, earlier):
            here.doubt(old, shorten(command, 80), earlier.note, turn, by_run=True)
    for remark in earlier.cited_at(earlier.note.chat, turn.key):
        if (remark.kind, remark.evidence) == ("remark", "failed") and found.keys().isdisjoint(
            remark.disputes
        ):
            remark.sources[0].undone = Undone.RETRACTED
            here.draft.put(remark)


def _is_disputed(old: Memory, earlier: Earlier) -> bool:
    """Whether the turns being read have already spoken against a memory, or said its rival again."""
    drafted = (*earlier.here.draft.memories, *earlier.everywhere.draft.memories)
    settled = {*old.settles, *(name for source in old.sources for name in source.settles)}
    return any(each.id in old.disputes for each in earlier.here.confirmed) or any(
        old.id in each.disputes and not (each.undone or each.id in settled) for each in drafted
    )
