"""Keeps secrets out of everything that is stored. docs/sync-and-privacy.md says what is caught."""

from gitmem.redact.redactor import Redactor
from gitmem.redact.scan import redact
from gitmem.redact.text import MASK

__all__ = ["MASK", "Redactor", "redact"]
