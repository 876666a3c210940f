"""Short ways to write an invented chat."""

from pathlib import Path

from gitmem.distill.extract import find
from gitmem.model import RULES_CONFIDENCE, Finding, Step, Turn


def chat(*turns: tuple[str | Step, ...]) -> list[Turn]:
    """Each turn is a prompt and then its steps; a bare string is the agent's prose."""
    return [
        Turn(
            f"t{index}", str(prompt), [Step("say", step) if isinstance(step, str) else step for step in steps]
        )
        for index, (prompt, *steps) in enumerate(turns)
    ]


def run(command: str, exit_code: int | None, output: str = "") -> Step:
    outcome = "unknown" if exit_code is None else "failed" if exit_code else "ok"
    return Step("run", command, output, outcome, exit_code)


def edit(path: str = "app/core.py") -> Step:
    return Step("edit", path)


def todos(*items: str) -> Step:
    return Step("todos", "\n".join(items))


def said(prompt: str) -> list[Finding]:
    return find(chat((prompt, "Done.")))


def rules(prompt: str) -> list[Finding]:
    return [finding for finding in said(prompt) if finding.confidence >= RULES_CONFIDENCE]


def examples(name: str) -> list[str]:
    return (Path(__file__).parent / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
