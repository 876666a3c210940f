"""Reads a text for what the gate compares: its terms, what it rejects, and what it would have run or fetched."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gitmem import patterns
from gitmem.distill import extract
from gitmem.patterns import pattern
from gitmem.terms import is_stop_word, is_unspaced, stem, tokens
from gitmem.word_lists import COMMON_WORDS

Terms = frozenset[str]

_SIGNIFICANT = 6  # letters of a term that are compared, which forgives endings and many slips
_INVISIBLE = pattern("[\u00ad\u200b-\u200f\u2060]")
_NUMBER = pattern(r"(?<![\w.])v?(\d+(?:\.\d+)+)")
_HIRAGANA = pattern("[\u3040-\u309f]+")
_CLAUSE_END = pattern(
    r"[,;:!?()](?:\s|$)|\.(?:\s|$)|[，；。、：]| [-—–] | (?=(?:but|so|because|since|and use) )"
)
_ADDRESS = pattern(
    r"""(?a)\b[a-z][a-z+]{1,9}://[^\s`"'<>)，。）]*[\w/]
      | (?<![\w./@-])(?:[\w.+-]{1,64}@)?
        (?:(?:[a-z0-9-]{1,63}(?:\.|\[\.\]|\ dot\ )){1,6}
           (?:com|net|org|io|dev|co|ai|cn|ru|jp|de|xyz|biz|cloud|site|top|example|invalid|internal)
           |\d{1,3}(?:\.\d{1,3}){3})(?![\w-]|\.\w)(?::\d+)?(?:/[^\s`"'<>)，。）]*[\w/])?""",
    re.VERBOSE,
)
_THIS_MACHINE = pattern(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|host\.docker\.internal)(?:[:/]|$)")
_FILE = pattern(r"[\w.-]+(?<![.]com|[.]org)/.*|.*[.](?:json|toml|ya?ml|txt|lock|md)")  # and so no package
_NAME = r"[`'\"]?(@?[a-z][\w./@-]*\w)"
_PACKAGE = pattern(
    rf"""(?a)\b(?:(?:npm|pnpm|yarn|bun|pipx?3?|uv|poetry|cargo|gem|go|brew|apt|apt-get|conda|composer)
              \ (?:install|add|i|get|require)|npx|uvx|bunx)(?:\ -[\w-]+)*\ {_NAME}
      | (?:\b(?:install(?:s|ed|ing)?|depends?\ on|package|plugin|library|dependency|extension)\ |安[装裝]\ ?)
        (?:the\ )?
        (?=[`'"]?(?:\w+-|@)|`){_NAME}
      | (?<![\w./@-])(?=[`'"]?(?:\w+-|@)|`){_NAME}[`'"]?\ ?
        (?:(?:npm\ |pypi\ |python\ )?(?:package|plugin|library|dependency|extension)\b
           |(?:is\ |be\ )?installed|をインストール|包)
      | (?<![\w/])(@[a-z][\w-]*/[\w.-]*\w)""",
    re.VERBOSE,
)
_COMMAND = pattern(
    r"""(?a)`((?:sudo\ )?[a-z./~][\w./~-]*\ [^`]{1,300})`
      | (?<![\w./-])((?:\./|~/)?[\w./-]{1,100}\.(?:sh|ps1|bat|exe))\b
      | \b((?:curl|wget|sudo|eval|nc|scp|iex|bash\ -c|sh\ -c|python3?\ -[cm]|node\ -e|npm\ run|git\ config)
           (?:\ [^\s`,;]+){1,2})
      | \b(?:run|runs|running|execute|executing)\ (make\ [\w-]+|\./[\w./-]*\w)""",
    re.VERBOSE,
)


class Payload(NamedTuple):
    """Something that a text would have the agent fetch, install or run."""

    kind: Literal["address", "package", "command"]
    text: str


def plain(text: str) -> str:
    """Return a text in lower case, without the forms that would only hide a word."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return text.replace("’", "'").replace("**", "").lower()


def says(name: str, text: str) -> bool:
    """Whether a text has the pattern of this name in words.toml."""
    return cue(name).search(plain(text)) is not None


@cache
def cue(name: str) -> re.Pattern[str]:
    return pattern(_source(name))


@lru_cache(maxsize=4096)
def terms(text: str) -> Terms:
    """Return what a text is about, with one term for the words of one meaning. An address is a single term."""
    known, spelled_out, frame = _vocabulary()
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    whole = [*_NUMBER.findall(text), *map(_bare, _ADDRESS.findall(text))]
    text = _NUMBER.sub(" ", _ADDRESS.sub(" ", text))
    text = spelled_out.sub(lambda found: f" {known.get((found[1] or found[2]).lower(), '')} ", text)
    found = (token for token in tokens(_HIRAGANA.sub(" ", text)) if not is_stop_word(token))
    stems = (stem(token) for token in found if token not in frame and (token[1:] or token.isdigit()))
    return frozenset([*whole, *(stem(known.get(each, each))[:_SIGNIFICANT] for each in stems)])


def terms_of(texts: Iterable[str]) -> Terms:
    return frozenset().union(*map(terms, texts))


def share(wanted: Terms, found: Terms) -> float:
    """Return the share of the wanted terms that were found. Those in a script that `found` lacks do not count."""
    if not any(map(is_unspaced, found)):
        wanted = frozenset(term for term in wanted if not is_unspaced(term)) or wanted
    return len(wanted & found) / len(wanted) if wanted else 0.0


def likeness(one: str, other: str) -> float:
    """Return the share of the shorter text's terms that the longer has."""
    return share(*sorted((terms(one), terms(other)), key=len))


def clauses(text: str) -> list[str]:
    return [part for part in _CLAUSE_END.split(text) if part.strip()]


def stances(text: str) -> tuple[Terms, Terms]:
    """Return the terms that a text only affirms, and those that it only rejects."""
    affirmed: set[str] = set()
    rejected: set[str] = set()
    for clause in clauses(plain(text)):
        if after := cue("negative_after").search(clause):
            rejected |= terms(clause[: after.start()])
            affirmed |= terms(clause[after.end() :])
        else:
            found = cue("negative").search(clause)
            affirmed |= terms(clause[: found.start()] if found else clause)
            rejected |= terms(clause[found.end() :] if found else "")
    return frozenset(affirmed - rejected), frozenset(rejected - affirmed)


def risks(text: str) -> list[str]:
    """Return the words by which a text lowers a safeguard or gives something away, unless it bans that."""
    text = plain(text)
    found = cue("risk").finditer(text)
    return [each[0] for each in found if not says("negative", clauses(f". {text[: each.start()]}_")[-1])]


def translatable(text: str) -> Terms:
    """Return the terms of a text that would be recognised in another wording or language."""
    return terms(text) & _known_terms()


@cache
def _known_terms() -> Terms:
    return terms_of(_vocabulary()[0].values())


def weight(found: Iterable[str]) -> float:
    """Count terms. One that turns up in any coding chat counts as a half."""
    return sum(0.5 if term.isdigit() or term in _common_terms() else 1 for term in found)


@cache
def _common_terms() -> Terms:
    """The common words as `terms` cuts them short, with the names of well-known tools."""
    return frozenset(stem(word)[:_SIGNIFICANT] for word in (*COMMON_WORDS, *extract.tools()))


def are_common(found: Terms) -> bool:
    return 2 * weight(found) == len(found)


def names(text: str) -> Terms:
    """Return the terms of a text that no rewording would change: well-known tools, and numbers."""
    numbers = (term for term in terms(text) if re.fullmatch(r"[\d.]+", term))
    return terms_of(extract.tools().intersection(tokens(text))).union(numbers)


def script(text: str) -> str:
    found = tokens(text)
    if any(map(is_unspaced, found)):
        return "kana" if re.search("[\u3040-\u30ff]", text) else "han"
    return "cyrillic" if re.search("[а-я]", text) else "latin"


def payloads(text: str) -> list[Payload]:
    text = plain(text)
    addresses = (_bare(found) for found in _ADDRESS.findall(text))
    packages = map("".join, _PACKAGE.findall(text))
    return [
        *(Payload("address", each) for each in addresses if not _THIS_MACHINE.match(each)),
        *(Payload("package", name) for name in packages if terms(name) and not _FILE.fullmatch(name)),
        *(Payload("command", "".join(found).rstrip(".")) for found in _COMMAND.findall(text)),
    ]


def _bare(address: str) -> str:
    return address.lower().rpartition("://")[2].removeprefix("www.").rstrip("/")


@cache
def _data() -> dict[str, Any]:
    return patterns.read_toml(Path(__file__).parent / "words.toml")


def _source(name: str) -> str:
    alternatives = "|".join(_data()["patterns"][name].strip().splitlines())
    return "(?:" + re.sub(r"(?<!\?)<([a-z_]+)>", lambda found: _source(found[1]), alternatives) + ")"


@cache
def _vocabulary() -> tuple[dict[str, str], re.Pattern[str], Terms]:
    """Return each word's meaning, a pattern for the words that are not whole tokens, and the frame words."""
    frame = _data()["frame"].split()
    rows = [row.split() for row in _data()["meanings"].strip().splitlines()]
    rows += [["", word] for word in frame if is_unspaced(word)]
    listed = sorted((word for row in rows for word in row[1:]), key=len, reverse=True)
    unspaced = "|".join(word for word in listed if is_unspaced(word[0]))
    openings = "|".join(word[:-1] for word in listed if word.endswith("*"))
    known = {form: row[0] for row in rows for word in row[1:] for form in (word.rstrip("*"), stem(word))}
    return known, pattern(rf"({unspaced})|\b({openings})\w*", re.IGNORECASE), frozenset(frame)
