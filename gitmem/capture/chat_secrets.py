"""The secrets that one chat must not store: those it has shown so far, and those known on this machine."""

from collections.abc import Iterable

from gitmem import known_secrets
from gitmem.capture.timeline import TurnUpdate
from gitmem.home import Home
from gitmem.ledger import Ledger
from gitmem.model import Turn
from gitmem.redact import Redactor, redact
from gitmem.redact.registry import EVERYWHERE
from gitmem.store.anchors import mask_anchors
from gitmem.text import printable

# The ledger's fingerprints also find a value inside a longer word, but each is read at every turn.
_MOST_IN_LEDGER = 500


class ChatSecrets:
    """The redactor for one update of a chat. Learn from the update, scrub it, call `mask_earlier`, then `save`."""

    def __init__(self, home: Home, chat: str, ledger: Ledger) -> None:
        self._home = home
        self._ledger = ledger
        self._registry = known_secrets.registry(home)
        self.redactor = Redactor(ledger.salt, ledger.secrets, self._registry, chat)

    def learn_answer(self, before: Turn, update_before: TurnUpdate, update: TurnUpdate) -> None:
        """Reads a turn's prompt as the answer to what the agent said last in the turn `before` it."""
        steps = [*before.steps, *(step for activity in update_before.activities for step in activity.steps)]
        question = next((step.text for step in reversed(steps) if step.kind == "say"), "")
        for activity in update.activities:
            if question and activity.prompt:
                self.redactor.learn_answer(printable(question), printable(activity.prompt))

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
        new = self.redactor.unregistered()
        if not new:
            return set()
        only_new = Redactor(self._ledger.salt)
        for value in new:
            only_new.add(value)
        masked = {turn.key for turn in turns if _mask(turn, only_new)}
        in_other_chats = self._registry.were_stored(
            self._registry.lacking(self.redactor.learned.strong, EVERYWHERE)
        )
        if masked or in_other_chats:
            known_secrets.warn(self._home)
        return masked

    def save(self) -> None:
        """Keeps what was learned. Call it after the notes are committed and before the ledger is saved."""
        self._registry.add(self.redactor.scoped())
        self._registry.note_stored(self.redactor.learned.stored)
        if len(fingerprints := self.redactor.fingerprints) <= _MOST_IN_LEDGER:
            self._ledger.secrets = fingerprints


def _mask(turn: Turn, redactor: Redactor) -> bool:
    """Masks known secrets in a stored turn, and returns whether that changed it."""
    before = _texts(turn)
    turn.prompt = redactor.mask_known(turn.prompt)
    for step in turn.steps:
        step.text, step.detail = redactor.mask_known(step.text), redactor.mask_known(step.detail)
    return mask_anchors(turn, redactor.mask_known) or before != _texts(turn)


def _texts(turn: Turn) -> list[str]:
    return [turn.prompt, *(text for step in turn.steps for text in (step.text, step.detail))]
