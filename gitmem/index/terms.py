"""Text as the index sees it. Stored text and queries go through the same steps. The prompt hook imports this."""

import re
import unicodedata

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_WORD = re.compile(f"([{UNSPACED}]+)|([^\\W{UNSPACED}]+)(\\+\\+|#(?!\\w))?")
_RUN_END = f"[{UNSPACED}](?<=[{UNSPACED}]{{2}})(?![{UNSPACED}])"  # compiled only where it is used
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^A-Z_]+")


def terms(text: str) -> list[str]:
    """An identifier gives its parts and itself run together, so that camelCase finds snake_case."""
    found: list[str] = []
    for unspaced, word, sign in _WORD.findall(unicodedata.normalize("NFKC", text)):
        if word.islower() and not sign and word.isascii() and "_" not in word:
            found.append(word)
        elif unspaced:
            found += (unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1)))
        elif sign:
            found.append(word.casefold() + ("plusplus" if sign == "++" else "sharp"))
        else:
            parts = [part.casefold() for part in _PART.findall(word)]
            found += [*parts, "".join(parts)] if len(parts) > 1 else parts
    return found


def stored_terms(text: str) -> str:
    """The terms, then what only helps to find them.

    That is ё spelt as е, and the last character of unspaced text: a prefix query finds the others by their pairs.
    """
    found = terms(text)
    if not text.isascii():
        found += [term.replace("ё", "е") for term in found if "ё" in term]
        found += re.findall(_RUN_END, unicodedata.normalize("NFKC", text))
    return " ".join(found)


def is_unspaced(term: str) -> bool:
    """Whether it is in a script that is written without spaces."""
    return not term.isascii() and re.match(f"[{UNSPACED}]", term) is not None


def any_of(wanted: list[str]) -> str:
    """As an FTS5 query. Terms hold no quotes, so none can be a syntax error."""
    return " OR ".join(f'"{term}"' for term in dict.fromkeys(wanted))
