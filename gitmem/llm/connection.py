"""The way to the configured model, for distilling and tidying alike: its key, its size and its count of calls."""

import os
from collections.abc import Callable

from gitmem import known_secrets
from gitmem.config import Config
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.llm import choice, context
from gitmem.llm.answer import Reply
from gitmem.llm.failures import PromptCut, Unavailable
from gitmem.llm.usage import Usage
from gitmem.redact import Redactor


class Connection:
    """An endpoint or an agent that is ready to be asked. Making one raises Unavailable if a setting is missing."""

    def __init__(self, home: Home, settings: Config, usage: Usage) -> None:
        self._home, self._settings, self._usage = home, settings, usage
        self._context = context.size(settings, usage.context)
        self._key = self._find_key()
        redactor = Redactor(os.urandom(16).hex(), registry=known_secrets.registry(home))
        # Local servers take placeholders such as "ollama", which are also plain words.
        if len(self._key) >= 12:
            redactor.add(self._key)
        self.scrub = redactor.scrub

    @property
    def budget(self) -> int:
        """The tokens that a request may take."""
        return context.for_request(self._context)

    def ask(self, instructions: str, material: str, is_answer: Callable[[str], bool]) -> str:
        """Make one call. The caller holds the model's lock, and not the store's.

        `is_answer` tells an answer from an agent's complaint, which may come with the same exit code.
        """
        self._usage.calls += 1
        self._usage.save(self._home)  # first, so that a call counts even if the process is killed in it
        try:
            reply = self._send(instructions, material, is_answer)
        except PromptCut as cut:  # to the context's size, or to half of it
            self._usage.context = min(self._context // 2, 2 * cut.kept)
            raise
        self._usage.tokens += reply.tokens
        return reply.text

    def _find_key(self) -> str:
        if missing := choice.missing(self._settings):
            raise Unavailable(missing)
        try:
            return "" if self._settings.ai_agent else choice.key(self._home, self._settings)
        except GitmemError as error:
            raise Unavailable(str(error)) from None

    def _send(self, instructions: str, material: str, is_answer: Callable[[str], bool]) -> Reply:
        if self._settings.ai_agent:
            from gitmem.llm import agent_cli

            return agent_cli.ask(self._home, self._settings, f"{instructions}\n\n{material}", is_answer)
        from gitmem.llm import endpoint

        return endpoint.ask(self._settings, self._key, instructions, material)
