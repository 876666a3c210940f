"""The ways in which a call can fail. No message quotes the model or its server, which may repeat the chat or key."""

from gitmem.errors import GitmemError


class Unavailable(GitmemError):
    """The model cannot be asked about any chat just now, for a rate limit, a timeout, a login or a setting."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class BadAnswer(GitmemError):
    """Nothing usable came back for this chat."""


class PromptCut(BadAnswer):
    """The server dropped part of the request, so its answer is worth nothing."""

    def __init__(self, kept: int) -> None:
        super().__init__(
            f"The endpoint cut the request to {kept:,} tokens, so smaller ones will be sent. "
            "Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), and set ai.context to it."
        )
        self.kept = kept


def timed_out(who: str, seconds: int) -> Unavailable:
    return Unavailable(f"{who} timed out after {seconds} seconds. If it is only slow, raise ai.timeout.")


def would_bill(agent: str) -> Unavailable:
    return Unavailable(
        f"{agent} is set up with an API key, which is billed for each call, so it was not asked. "
        "Log in to it with a subscription, or run `gitmem config set ai.agent_billing true`."
    )
