"""Works out a chat's next step from its `gitmem next:` lines, which outrank the language rules' guess."""

from collections.abc import Sequence

from gitmem.distill import closing_lines, extract
from gitmem.distill.gate import Gate
from gitmem.distill.gate.wording import share, terms, terms_of
from gitmem.model import MAX_STATEMENT, Turn
from gitmem.patterns import pattern
from gitmem.text import shorten

_LATEST = 12  # turns in which a line is looked for; of a long chat no more are sure to have been read
# A step that only hands work in, with or without the task that is put after it.
_ROUTINE = pattern(
    r"(?i)(?=[^:：]*(?:commit|push|提交|推送))(?:(?:(?:git|stage|add|commit|push|and|then|now|please|all|of"
    r"|the|th[eo]se|this|that|it|them|our|my|everything"
    r"|latest|changes?|work|code|files|fix(?:es)?|up|to|github|origin|remote|branch|main)\b\W*)+(?:Task: .*)?"
    r"|(?:[请帮我先再并和把将]|提交|推送|代码|更改|修改|这些|[，。 ])+(?:任务：.*)?)"
)


def next_step(turns: Sequence[Turn], guess: str) -> str:
    """Return the next step: the agent's last word on it, unless later turns overtook that, or else the `guess`."""
    gate = Gate(turns)
    for at, text in _written(turns):
        later = turns[at + 1 :]
        if text and not gate.judge(text, turns[at].key, "next").trusted:
            continue
        if not later or (text and not extract.finishes(text, later)):
            return shorten(text, MAX_STATEMENT)
        guess = guess and extract.summarize(later).next_step
        break
    # Nothing would ever close such a step of an imported chat, and it was most likely done by hand long ago.
    if guess and not turns[-1].events and _ROUTINE.fullmatch(guess):
        return ""
    # A guess comes from the last turns, and most turns have one, so the gate is not given more.
    return guess if guess and Gate(turns[-4:]).judge(guess, turns[-1].key, "next").trusted else ""


def closes(step: str, turns: Sequence[Turn]) -> bool:
    """Whether these turns work on a step that another chat left, and end with `gitmem next: none`."""
    written = _written(turns)
    if not written or written[0][1]:
        return False
    return share(terms(step), terms_of(f"{turn.prompt} {turn.reply}" for turn in turns)) >= 0.5


def is_written(turns: Sequence[Turn]) -> bool:
    return bool(_written(turns))


def _written(turns: Sequence[Turn]) -> list[tuple[int, str]]:
    """Return the place and text of each line on the next step, latest first."""
    places = reversed(range(max(len(turns) - _LATEST, 0), len(turns)))
    lines = ((at, line) for at in places for line in closing_lines.at_turn(turns, at))
    return [(at, line.text) for at, line in lines if line.label == "next"]
