"""Checks of what gitmem calls: git, the remotes and the language model."""

from collections.abc import Iterator
from functools import partial

from gitmem.doctor.findings import Installation, Result, ok, problem
from gitmem.errors import GitmemError
from gitmem.git import require_version
from gitmem.model import digest
from gitmem.project.remote_url import without_credentials
from gitmem.store import layout
from gitmem.store.purges import PurgeProgress, refusal

_QUESTION = ("This is a test of the connection.", 'Answer with exactly {"operations": []}')


def git(here: Installation) -> Iterator[Result]:
    try:
        yield ok(f"{require_version()}.")
    except GitmemError as refusal:
        yield problem(str(refusal))


def unsent_changes(here: Installation) -> Iterator[Result]:
    """Reports a purge that a remote refused, and a project whose own remote is unknown here."""
    projects, project = here.app.projects, here.project
    for url in projects.store.config.remotes:
        if left := PurgeProgress.load(here.home).refused.get(digest(url)):
            yield Result(
                "problem", refusal(without_credentials(url), left), fix=partial(_purge_again, here, url)
            )
    if project and projects.store.config.remotes and projects.privacy(project) == "synced":
        from gitmem.sync.remotes import routing_for

        routing = routing_for(projects)
        if not routing.remote_of(project) and routing.is_apart(project):
            yield problem(
                f"{project.name} has a remote of its own, which this machine does not know, so it is not pushed.",
                "Run `gitmem projects remote URL` here.",
            )


def _purge_again(here: Installation, url: str) -> None:
    from gitmem.sync.purge.side_refs import SideRefs

    SideRefs(here.app.store, url).erase()
    here.app.finish_purge()
    here.app.refresh()


def remotes(here: Installation) -> Iterator[Result]:
    """Tries each remote without prompts, as the worker must. Nothing is fetched or pushed."""
    from gitmem.sync.git_command import GitCommand

    store = here.app.store
    if not store.config.remotes:
        yield ok("There is none: memory stays on this machine.")
        return
    command, head = GitCommand(store.config.sync_timeout), store.repo.head(layout.GLOBAL)
    for url in store.config.remotes:
        verb, answer = "read", command.run(store.repo.path, "ls-remote", "--heads", "--", url)
        if answer.ok and head:
            trial = ("push", "--dry-run", "--no-verify", "--", url, f"{head}:refs/heads/gitmem-doctor")
            verb, answer = "written", command.run(store.repo.path, *trial)
        if answer.ok:
            yield ok(f"{without_credentials(url)} can be {'read and written' if head else 'read'}.")
        else:
            yield problem(
                f"{without_credentials(url)} cannot be {verb}: {answer.complaint}.",
                "Check the network and the URL, and that git can log in there without asking.",
            )


def model_failure(here: Installation) -> Iterator[Result]:
    """Reports the model's last failure, without calling it."""
    settings = here.app.store.config
    if settings.ai_enabled:
        from gitmem.llm.report import report

        if (summary := report(here.home, settings, "synced")) and summary.problem:
            yield problem(summary.problem)


def model(here: Installation) -> Iterator[Result]:
    """Makes one short call, with nothing of any chat in it. It counts towards the day's cap."""
    from gitmem.llm import choice
    from gitmem.llm.report import report

    home, settings = here.home, here.app.store.config
    summary = report(home, settings, "synced")
    if summary is None:
        yield ok("None is used.")
    elif missing := choice.missing(settings):
        yield problem(missing)
    elif summary.calls_today >= summary.daily_cap:
        yield (
            problem(summary.problem) if summary.failure else Result("skipped", "Its daily cap is reached.")
        )
    else:
        _ask(here)
        yield ok(f"{summary.name} answers.")
        if summary.failure:
            yield problem(summary.problem, fix=lambda: choice.try_afresh(home))


def _ask(here: Installation) -> None:
    from gitmem.llm import agent_cli, choice, endpoint
    from gitmem.llm.failures import BadAnswer
    from gitmem.llm.usage import Usage

    home, settings = here.home, here.app.store.config
    with home.lock("model"):
        usage = Usage.load(home)
        usage.calls += 1
        usage.save(home)
        if settings.ai_agent:
            reply = agent_cli.ask(home, settings, "\n\n".join(_QUESTION), lambda text: "{" in text)
        else:
            reply = endpoint.ask(settings, choice.key(home, settings), *_QUESTION)
    if not reply.text.strip():
        raise BadAnswer("The model answered with nothing. Check ai.model.")
