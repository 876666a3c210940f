"""The operations of tidy: for the chat's agent, one batch at a time, and for a model that gitmem asks itself."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from gitmem import known_secrets
from gitmem.app.core import App
from gitmem.capture import pause
from gitmem.config import Config
from gitmem.distill.summary import OWN_REQUEST
from gitmem.errors import GitmemError
from gitmem.llm import choice
from gitmem.llm.connection import Connection
from gitmem.llm.failures import BadAnswer, PromptCut
from gitmem.llm.usage import Usage
from gitmem.project.projects import Project
from gitmem.redact import Redactor
from gitmem.tidy import answers, batch, progress
from gitmem.tidy.answers import Answer, BadAnswers
from gitmem.tidy.apply import Tidied, apply
from gitmem.tidy.batch import Batch, Shown
from gitmem.tidy.instruction import INSTRUCTION
from gitmem.tidy.planner import Planner, size

# With the instruction and a report, that is under 24,000 bytes, which the editors pass on whole.
LARGEST_BATCH = 6400
_FRAMING = 150  # tokens for the chat template, and for saying what was wrong with a first answer
_MOST_FAILURES = 3
_MODELS_INSTRUCTION = f"{OWN_REQUEST}\nYou keep a coding agent's memory. You have no tools.\n\n{INSTRUCTION}"


@dataclass(frozen=True)
class Estimate:
    """What tidying a project would send."""

    model: str
    chats: int
    calls: int
    characters: int
    calls_left_today: int


def next_batch(app: App, project: Project) -> Batch | None:
    """Return the next batch for the chat's agent, and keep it open for its answers."""
    _refuse_while_paused(app)
    scrub = Redactor(os.urandom(16).hex(), registry=known_secrets.registry(app.home)).scrub
    found = next(Planner(app.store, project.branch, LARGEST_BATCH, scrub).batches(), None)
    if found:
        with app.store.lock():
            batch.save(app.home, found.shown)
    return found


def answer_batch(app: App, project: Project, batch_id: str, text: str) -> Tidied:
    """Store the agent's answers to a batch. If they cannot be used, nothing changes and the batch stays open."""
    shown = batch.load(app.home, batch_id)
    if shown is None or shown.branch != project.branch:
        raise GitmemError(
            f"{project.name} has no such batch, so nothing was stored. Give `batch` as the last result named it, "
            "or call with neither `batch` nor `answers` to get the one that is due."
        )
    try:
        parsed = answers.parse(text, shown)
    except BadAnswers as fault:
        raise BadAnswers(
            f"{fault} Nothing was stored. Send all the answers again, with the same batch."
        ) from None
    return _store(app, project, shown, parsed)


def model_settings(app: App, agent: str | None, model: str | None) -> Config:
    """Return the settings by which to ask: those of the configured model, or of an agent that was named."""
    settings = app.config
    if agent and agent != settings.ai_agent:
        settings = replace(settings, ai_agent=agent, ai_model="", ai_context=0)
    elif not agent and not settings.ai_enabled:
        raise GitmemError(
            'No model is set up. Say "tidy my memory" to the agent in your editor, or name an agent that you are '
            "logged in to: `gitmem tidy --agent claude`, or codex, or cursor-agent."
        )
    return replace(settings, ai_model=model or settings.ai_model)


def estimate(app: App, project: Project, settings: Config) -> Estimate:
    """Work out how much there is to send. It sends nothing."""
    usage = Usage.load(app.home)
    chats: set[str] = set()
    calls = characters = 0
    for each in _planner(app, project, _connect(app, project, settings, usage), []).batches():
        chats |= each.shown.chats
        calls, characters = calls + 1, characters + len(_MODELS_INSTRUCTION) + len(each.text)
    left = max(settings.ai_daily_cap - usage.calls, 0)
    return Estimate(choice.name(settings), len(chats), calls, characters, left)


def with_model(
    app: App, project: Project, settings: Config, most_calls: int, warn: Callable[[str], None]
) -> Iterator[Tidied]:
    """Have the model answer batch after batch. One that it answers badly is passed over, and stays due."""
    skipped: list[Shown] = []
    failures = 0
    while most_calls > 0:
        with app.home.lock("model", wait=10 * (settings.ai_timeout + 5)):
            app.store.reread_config()  # the project may have been made private during the last call
            usage = Usage.load(app.home)
            model = _connect(app, project, settings, usage)
            due = next(_planner(app, project, model, skipped).batches(), None)
            if due is None:
                break
            before = usage.calls
            try:
                parsed = _ask(model, due, min(most_calls, settings.ai_daily_cap - usage.calls))
            except (BadAnswer, BadAnswers) as fault:
                parsed, failures = None, failures + 1
                if not isinstance(fault, PromptCut):  # a cut one is asked again, smaller
                    skipped.append(due.shown)
                warn(f"The model's answer to a batch was not used. {fault}")
            finally:
                most_calls -= usage.calls - before
                usage.save(app.home)
        if parsed is not None:
            failures = 0
            yield _store(app, project, due.shown, parsed)
        elif failures >= _MOST_FAILURES:
            break
    if skipped or failures:
        raise GitmemError("Some batches are still due. Run `gitmem tidy` again, perhaps with a larger model.")


def _connect(app: App, project: Project, settings: Config, usage: Usage) -> Connection:
    _refuse_while_paused(app)
    app.refuse_if_kept_out(project)
    if not choice.may_read(settings, app.privacy(project)):
        raise GitmemError(
            f"{project.name} stays on this machine, so it is not sent to {choice.name(settings)}. Use an "
            "endpoint on this machine, or run `gitmem privacy synced`."
        )
    return Connection(app.home, settings, usage)


def _planner(app: App, project: Project, model: Connection, skipped: list[Shown]) -> Planner:
    budget = min(model.budget - size(_MODELS_INSTRUCTION) - _FRAMING, LARGEST_BATCH)
    return Planner(app.store, project.branch, budget, model.scrub, skipped)


def _ask(model: Connection, due: Batch, calls_left: int) -> list[Answer]:
    """Ask about a batch and, if the answer has faults, once more."""
    if calls_left <= 0:
        raise GitmemError(
            "The model's daily cap is reached. Run `gitmem tidy` tomorrow, or raise ai.daily_cap."
        )

    def ask(remark: str) -> list[Answer]:
        reply = model.ask(_MODELS_INSTRUCTION + remark, due.text, answers.has_answer)
        parsed = answers.parse(reply.rpartition("</think>")[2], due.shown, with_prose=True)
        # An endpoint knows its own key, which only this redactor does too.
        return [replace(each, line=replace(each.line, text=model.scrub(each.line.text))) for each in parsed]

    try:
        return ask("")
    except BadAnswers as fault:
        if calls_left == 1:
            raise
        return ask(f"\n\nAn earlier answer could not be used. {str(fault)[:250]}")


def _store(app: App, project: Project, shown: Shown, parsed: list[Answer]) -> Tidied:
    _refuse_while_paused(app)
    with app.changing():
        project = app.open_for_writing(project)
        done = progress.read(app.store, project.branch)
        if done.issuperset(shown.marks):
            raise GitmemError(
                "That batch has been answered already, so nothing more was stored. Call with no `batch` for the next."
            )
        return apply(app.store, project, shown, parsed, done, may_be_global=app.privacy(project) == "synced")


def _refuse_while_paused(app: App) -> None:
    if pause.is_paused(app.home):
        raise GitmemError("gitmem is paused, so nothing is tidied. The user can run `gitmem resume`.")
