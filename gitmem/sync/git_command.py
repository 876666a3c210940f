"""Fetching and pushing: the options that gitmem uses, when git may ask for a login, and what a failure says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gitmem.git import talk_to_remote
from gitmem.project.remote_url import without_credentials
from gitmem.text import printable

TIME_TO_TYPE = 120  # seconds for a password or passphrase
_NOISE = ("hint:", "Please make sure", "and the repository", "To ", "From ")


@dataclass(frozen=True)
class GitResult:
    """How a command that talked to a remote ended."""

    ok: bool
    output: str
    complaint: str = ""  # what git said was wrong, without credentials
    timed_out: bool = False

    def pushed_refs(self) -> dict[str, bool]:
        """After a push, return each ref that the remote answered for, and whether it was accepted."""
        rows = (line.split("\t") for line in self.output.splitlines() if line.count("\t") == 2)
        return {refspec.partition(":")[2]: flag != "!" for flag, refspec, _ in rows}

    @property
    def refused(self) -> list[str]:
        return [ref for ref, accepted in self.pushed_refs().items() if not accepted]


@dataclass(frozen=True)
class GitCommand:
    """Runs git against remotes. It always asks for progress, so that a slow transfer is not taken for a dead one."""

    timeout: float  # seconds without any output before git is stopped
    interactive: bool = False  # whether the user is there to type a login

    def fetch(self, repository: Path, url: str, refspecs: Sequence[str], *options: str) -> GitResult:
        usual = ("--progress", "--no-tags", "--no-write-fetch-head")
        return self.run(repository, "fetch", *usual, *options, "--", url, *refspecs)

    def push(
        self, repository: Path, url: str, refs: Mapping[str, str | None], leases: Mapping[str, str]
    ) -> GitResult:
        """Set or delete refs, given by full name. One in `leases` is forced, if it is still at that object."""
        forced = [f"--force-with-lease={ref}:{expected}" for ref, expected in leases.items()]
        refspecs = [f"{target or ''}:{ref}" for ref, target in refs.items()]
        return self.run(
            repository, "push", "--progress", "--porcelain", "--no-verify", *forced, "--", url, *refspecs
        )

    def run(self, repository: Path, *args: str, environment: Mapping[str, str] | None = None) -> GitResult:
        """Try without prompts first, so that a dead remote is not given the time that typing a login takes."""
        result = self._attempt(repository, args, environment or {}, may_prompt=False)
        if self.interactive and not (result.ok or result.timed_out or result.output.strip()):
            return self._attempt(repository, args, environment or {}, may_prompt=True)
        return result

    def _attempt(
        self, repository: Path, args: Sequence[str], environment: Mapping[str, str], may_prompt: bool
    ) -> GitResult:
        timeout = max(TIME_TO_TYPE, self.timeout) if may_prompt else self.timeout
        done = talk_to_remote(repository, args, environment, timeout, may_prompt)
        if done is None:
            return GitResult(False, "", f"timed out: no answer in {timeout:g} seconds", timed_out=True)
        return GitResult(done.ok, done.output, "" if done.ok else _complaint(done.errors))


def _complaint(errors: str) -> str:
    """Return the last few lines of git's errors that say something, as one line that is safe to store."""
    from gitmem.redact import redact  # slow to load, and a sync that works has no need of it

    lines = printable(errors[-4000:]).splitlines()
    said = [
        line.strip() for line in lines if line.strip() and not line.startswith(_NOISE) and "% (" not in line
    ]
    return redact(without_credentials(" ".join(said[-4:]).replace("fatal: ", ""))).rstrip(".")
