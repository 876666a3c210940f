"""The secrets that this machine has seen in any chat or command, and the warning that history holds one."""

from gitmem import health, state
from gitmem.home import Home
from gitmem.redact import Redactor
from gitmem.redact.registry import EVERYWHERE, Registry

WARNING_AREA = "secret"
_IN_HISTORY = (
    "A value turned out to be secret after it had been stored, so history has it. Rotate it. "
    "`gitmem verify` shows where it is, and `gitmem purge --finding all` erases it."
)
_DAMAGED = (
    "The fingerprints of earlier secrets were damaged and have been dropped. "
    "Such a secret is now masked in other chats only where its context shows that it is one."
)


def registry(home: Home) -> Registry:
    """Open the fingerprints of the secrets seen so far."""
    return Registry(state.SECRETS.path(home), lambda: health.tell(home, "fingerprints", _DAMAGED))


def scrub(home: Home, text: str) -> str:
    """Redact a text from outside any chat, such as a command's argument, and remember its secrets."""
    known = registry(home)
    redactor = Redactor("", registry=known)
    scrubbed = redactor.scrub(text)
    known.add((value, EVERYWHERE) for value in redactor.learned.strong)
    return scrubbed


def warn(home: Home) -> None:
    """Warn that history holds a secret. The warning stands until a purge leaves no known secret there."""
    health.report(home, WARNING_AREA, _IN_HISTORY)


def warnings(home: Home) -> list[str]:
    """Return the areas of the standing warnings. An earlier release made one for each chat."""
    return [problem.area for problem in health.problems(home) if is_warning(problem.area)]


def is_warning(area: str) -> bool:
    return area.partition(" ")[0] == WARNING_AREA
