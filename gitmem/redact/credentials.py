"""Tells the secrets in a credentials file, such as `.env`, from the harmless settings beside them."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact import values
from gitmem.redact.names import is_harmless

_SETTING = pattern(r"""(?<![\w.-])([\w.-]{1,80})["']?[ \t]{0,40}[=:][ \t]{0,40}["']?([^\s"',]{1,400})""")
_WORD = pattern(r"""[^\s"'`,]+""")
_NAMED = pattern(r"[\w.-]{1,80}[=:](?![=/]|$)")


def harmless_values(text: str) -> set[str]:
    """The values of names such as `APP_NAME` and `host`, in lower case."""
    return {value.lower() for name, value in _SETTING.findall(text) if is_harmless(name)}


def unnamed_secrets(text: str) -> Iterator[str]:
    """The values that only their looks give away. Elsewhere they would pass for hashes or names."""
    harmless = harmless_values(text)
    for word in _WORD.findall(text):
        value = word[name.end() :] if (name := _NAMED.match(word)) else word
        if (value.lower() not in harmless and not value.endswith((":", "=")) and _looks_secret(value)) or (
            value.endswith("=") and values.is_random(value)
        ):
            yield value
    alone = text.strip()  # as in a file that holds one password
    if values.is_passphrase(alone) or (len(alone.split()) == 1 and not re.search("[=:]", alone)):
        yield alone


def _looks_secret(value: str) -> bool:
    if "://" in value or values.is_path(value) or values.is_name(value):
        return False
    is_slug = re.fullmatch(r"[a-z0-9]+(?:[-_.:/][a-z0-9]+)+|[a-z]+[0-9]{1,4}", value)
    if is_slug:
        return bool(values.UUID.fullmatch(value) or re.search(r"[a-z0-9]{20}", value))
    return values.is_generated(value) or values.is_password_like(value)
