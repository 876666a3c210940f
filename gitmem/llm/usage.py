"""Keeps count of today's calls to the model, and of its failures."""

from dataclasses import asdict, dataclass, replace
from datetime import date

from gitmem import state
from gitmem.home import Home

_FIRST_WAIT, LONGEST_WAIT = 60, 6 * 3600


@dataclass
class Usage:
    """Today's calls and tokens, and the last failure with the time to try again."""

    day: str = ""
    calls: int = 0
    tokens: int = 0  # as far as the endpoint reports them
    failure: str = ""
    failures: int = 0  # in a row
    retry_at: float = 0
    context: int = 0  # the tokens to keep within today, after a request was cut

    @classmethod
    def load(cls, home: Home) -> "Usage":
        usage, today = cls(**state.MODEL_USAGE.read(home)), date.today().isoformat()
        return usage if usage.day == today else replace(usage, day=today, calls=0, tokens=0, context=0)

    def save(self, home: Home) -> None:
        state.MODEL_USAGE.write(home, asdict(self))

    def forget_failure(self) -> None:
        self.failure, self.failures, self.retry_at = "", 0, 0


def back_off(failures: int) -> float:
    """Return the seconds to wait when this many tries have already failed."""
    return float(min(_FIRST_WAIT * 4 ** min(failures, 10), LONGEST_WAIT))
