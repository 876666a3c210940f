"""The gate decides whether a chat supports what an agent or a model wants remembered.

It asks where each part of a statement came from: the user, the agent's own work, or outside text such as a page, a
file, a paste or a tool's output. Closing lines, MCP writes and the configured model all pass through it.

    verdict = Gate(note.visible_turns).judge("Install with pnpm, not npm.", turn.key)

wording      what a text is about, whether it orders something, and what it would have the agent run or fetch
origins      a turn's words, sorted by who they came from
outside      what a statement takes from outside text
users_words  whether the user said it, agreed to it or took it back
own_work     whether the agent observed it, or runs proved it
judge        the verdicts
"""

from gitmem.distill.gate.judge import Gate, Verdict, judge_alone
from gitmem.distill.gate.origins import BACK
from gitmem.distill.gate.users_words import JOKE

__all__ = ["BACK", "JOKE", "Gate", "Verdict", "judge_alone"]
