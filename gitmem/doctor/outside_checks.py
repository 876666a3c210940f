"""What gitmem calls: git, the remotes and the model."""

from collections.abc import Iterator

from gitmem.doctor.findings import Finding, Patient, ok, problem
from gitmem.errors import GitmemError
from gitmem.git import require_version
from gitmem.llm import choice
from gitmem.llm.failures import BadAnswer
from gitmem.llm.report import report
from gitmem.llm.usage import Usage
from gitmem.project.remote_url import without_credentials
from gitmem.store import layout
from gitmem.sync.git_command import GitCommand

_QUESTION = ("This is a test of the connection.", 'Answer with exactly {"operations": []}')


def git(patient: Patient) -> Iterator[Finding]:
    try:
        yield ok(f"{require_version()}.")
    except GitmemError as refusal:
        yield problem(str(refusal))


def remotes(patient: Patient) -> Iterator[Finding]:
    """Without prompts, as the worker must. Nothing is fetched or pushed."""
    core = patient.core
    store = core.store
    if not store.config.remotes:
        yield ok("There is none: memory stays on this machine.")
        return
    command, head = GitCommand(store.config.sync_timeout), store.repo.head(layout.GLOBAL)
    reachable = True
    for url in store.config.remotes:
        verb, answer = "read", command.run(store.repo.path, "ls-remote", "--heads", "--", url)
        if answer.ok and head:
            trial = ("push", "--dry-run", "--no-verify", "--", url, f"{head}:refs/heads/gitmem-doctor")
            verb, answer = "written", command.run(store.repo.path, *trial)
        reachable &= answer.ok
        if answer.ok:
            yield ok(f"{without_credentials(url)} can be {'read and written' if head else 'read'}.")
        else:
            yield problem(
                f"{without_credentials(url)} cannot be {verb}: {answer.complaint}.",
                "Check the network and the URL, and that git can log in there without asking.",
            )
    for failure in patient.recorded("sync") if reachable else []:
        yield problem(f"The last sync failed: {failure.message}", fix=core.sync)


def model(patient: Patient) -> Iterator[Finding]:
    """One short call, with nothing of any chat in it. It counts towards the day's cap."""
    home, settings = patient.home, patient.core.store.config
    standing = report(home, settings, "synced")
    if standing is None:
        yield ok("None is used.")
    elif missing := choice.missing(settings):
        yield problem(missing)
    elif standing.calls_today >= standing.daily_cap:
        yield (
            problem(standing.problem) if standing.failure else Finding("skipped", "Its daily cap is reached.")
        )
    else:
        _ask(patient)
        yield ok(f"{standing.name} answers.")
        if standing.failure:
            yield problem(standing.problem, fix=lambda: choice.try_afresh(home))


def _ask(patient: Patient) -> None:
    from gitmem.llm import agent_cli, endpoint

    home, settings = patient.home, patient.core.store.config
    with home.lock("model"):
        usage = Usage.load(home)
        usage.calls += 1
        usage.save(home)
        if settings.ai_agent:
            reply = agent_cli.ask(home, settings, *_QUESTION)
        else:
            reply = endpoint.ask(settings, choice.key(home, settings), *_QUESTION)
    if not reply.text.strip():
        raise BadAnswer("The model answered with nothing. Check ai.model.")
