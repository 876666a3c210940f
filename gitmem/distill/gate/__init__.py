"""The gate decides whether a chat supports what an agent or a model wants remembered.

It asks where each part of a statement came from: the user, the agent's own work, or outside text such as a page, a
file, a paste or a tool's output. Closing lines, MCP writes and the configured model all pass through it.

    verdict = Gate(note.visible_turns).judge("Install with pnpm, not npm.", turn.key)

wording   what a text is about, whether it orders something, and what it would have the agent run or fetch
origins   a turn's words, sorted by who they came from
judge     the verdicts
"""

from gitmem.distill.gate.judge import BACK, JOKE, Gate, Verdict, judge_alone

__all__ = ["BACK", "JOKE", "Gate", "Verdict", "judge_alone"]
