"""The gate decides whether a chat supports what an agent or a model wants remembered.

Trust needs support: the user's words or assent, or the agent's own work. What a statement takes from outside text,
such as a page, a file, a paste or a tool's output, is refused. Closing lines, MCP writes and models all come here.

    verdict = Gate(note.visible_turns).judge("Install with pnpm, not npm.", turn.key)

wording      what a text is about, whether it orders something, and what it would have the agent run or fetch
heard        the sentences of outside text that reached the agent
origins      a turn's words, sorted by who they came from
users_words  support: whether the user said it, agreed to it or took it back
own_work     support: whether the agent observed it, runs proved it, or it carries on the work
outside      refusal: what a statement takes from outside text
judge        the verdicts
"""

from gitmem.distill.gate.judge import REFUSED, Gate, Verdict, judge_alone
from gitmem.distill.gate.origins import BACK
from gitmem.distill.gate.users_words import JOKE

__all__ = ["BACK", "JOKE", "REFUSED", "Gate", "Verdict", "judge_alone"]
