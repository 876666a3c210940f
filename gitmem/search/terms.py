"""Text as the index sees it. Stored text and queries go through the same steps. The prompt hook imports this."""

import re
import unicodedata

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_WORD = re.compile(f"([{_UNSPACED}]+)|([^\\W{_UNSPACED}]+)(\\+\\+|#(?!\\w))?")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^A-Z_]+")


def terms(text: str) -> list[str]:
    """An identifier gives its parts and itself run together, so that camelCase finds snake_case."""
    found: list[str] = []
    for unspaced, word, sign in _WORD.findall(unicodedata.normalize("NFKC", text)):
        if unspaced:
            found += (unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1)))
        elif sign:
            found.append(word.casefold() + ("plusplus" if sign == "++" else "sharp"))
        else:
            parts = [part.casefold() for part in _PART.findall(word)]
            found += [*parts, "".join(parts)] if len(parts) > 1 else parts
    return found


def any_of(wanted: list[str]) -> str:
    """As an FTS5 query. Terms hold no quotes, so none can be a syntax error."""
    return " OR ".join(f'"{term}"' for term in dict.fromkeys(wanted))
