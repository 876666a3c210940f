"""Keeps secrets out of everything that is stored. docs/redaction.md says what is caught."""

import re
from collections.abc import Iterable

MASK = "[secret]"


def redact(text: str) -> str:
    text = re.sub(r"(?is)<private>.*?(?:</private>|\Z)", "[private]", text)
    text = re.sub(r"\b(?:sk-|ghp_|AKIA|eyJ)[\w.-]{16,}", MASK, text)
    return re.sub(r"(://[^\s:/@]*:)[^\s@]+@", rf"\1{MASK}@", text)


class Redactor:
    def __init__(self, salt: str, fingerprints: Iterable[str] = ()) -> None:
        self.fingerprints = list(fingerprints)
        self._values: set[str] = set()

    def learn(self, text: str) -> None:
        pass

    def add(self, value: str) -> None:
        if value:
            self._values.add(value)

    def mask_known(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def scrub(self, text: str) -> str:
        return self.mask_known(redact(text))
