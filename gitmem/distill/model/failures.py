"""How a call can fail. No message quotes the model or its server, which may repeat the chat or the key."""

from gitmem.errors import GitmemError


class Unavailable(GitmemError):
    """No chat would fare better just now: a rate limit, a timeout, a login, a setting."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class BadAnswer(GitmemError):
    """Nothing usable came back for this chat."""


def timed_out(who: str, seconds: int) -> Unavailable:
    return Unavailable(f"{who} timed out after {seconds} seconds. If it is only slow, raise ai.timeout.")
