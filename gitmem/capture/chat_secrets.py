"""The secrets that one chat must not store: those it has shown so far, and those known on this machine."""

from collections.abc import Iterable

from gitmem import health
from gitmem.capture.ledger import Ledger
from gitmem.home import Home
from gitmem.hosts.events import Activity
from gitmem.model import Turn
from gitmem.redact import Redactor, redact
from gitmem.store.artifacts import mask_anchors

_STORED_EARLIER = (
    "A value in chat {} turned out to be secret after it had been stored. It is masked now, but history has it. "
    "Rotate it and run `gitmem purge --text -`, or `gitmem doctor --fix` to dismiss this."
)


class ChatSecrets:
    """Lives for one update of a chat. Learn from the news, scrub it, call `mask_earlier`, and then `save`."""

    def __init__(self, home: Home, chat: str, ledger: Ledger) -> None:
        self._home = home
        self._chat = chat
        self._ledger = ledger
        self.redactor = Redactor(ledger.salt, ledger.secrets)

    def learn_answer(self, before: Turn, news_before: list[Activity], news: list[Activity]) -> None:
        """Reads a turn's prompt as the answer to what the agent said last in the turn `before` it."""

    def mask(self, text: str) -> str:
        """Hides the values that are known to be secret."""
        return self.redactor.mask_known(text)

    def mask_code(self, text: str) -> str:
        """Hides the secrets in a source file without learning them, since tests are full of made-up ones."""
        return self.mask(redact(text))

    def mask_earlier(self, turns: Iterable[Turn]) -> set[str]:
        """Hides new secrets in stored turns, warns that history has them, and returns the changed turns' keys.

        `turns` is read only when this update has found a new secret, so it may load them lazily.
        """
        if set(self.redactor.fingerprints) == set(self._ledger.secrets):
            return set()
        masked = {turn.key for turn in turns if self._mask_turn(turn)}
        if masked:
            health.report(self._home, f"secret {self._chat}", _STORED_EARLIER.format(self._chat))
        return masked

    def save(self) -> None:
        """Keeps what was learned. Call it after the notes are committed and before the ledger is saved."""
        self._ledger.secrets = self.redactor.fingerprints

    def _mask_turn(self, turn: Turn) -> bool:
        before = _texts(turn)
        turn.prompt = self.mask(turn.prompt)
        for step in turn.steps:
            step.text, step.detail = self.mask(step.text), self.mask(step.detail)
        return mask_anchors(turn, self.mask) or before != _texts(turn)


def _texts(turn: Turn) -> list[str]:
    return [turn.prompt, *(text for step in turn.steps for text in (step.text, step.detail))]
