"""Recognising technologies and libraries in prose."""

import re
from collections.abc import Collection
from functools import cache

from gitmem.distill.extract.subjects import tools
from gitmem.graph.facts import Entity, key_of, technology

# The distiller counts these as talk of tools, but they are formats, notions or parts of names.
_NO_ENTITY = """ts js jsx tsx shell mac osx arm amd x86 gpu esp stm raspberry flake monorepo orm webhook webhooks
venv virtualenv tsconfig pyproject makefile dockerfile npx uvx utf crlf utc i18n ssr esm cjs yaml toml xml html css
sql cors csrf ssl tls dns ssh git github bash zsh unittest"""
_ALSO_KNOWN = "scikit-learn flake8 dramatiq resque"
_EVERYDAY_WORDS = """swift rust dart bun node windows alpine safari chrome poetry cargo brew apt composer bundler mise
parcel babel biome husky prettier jest mocha jasmine cypress playwright puppeteer storybook react remix electron expo
flutter unity leaflet bootstrap radix chakra framer apollo flask rails hibernate celery drizzle helm caddy lambda
sentry torch pillow stripe swagger sphinx rollup nix wrangler changesets"""
_EVERYDAY = frozenset(_EVERYDAY_WORDS.split())
_NAME = re.compile(r"(?<![A-Za-z0-9_./\\@-])@?[A-Za-z][A-Za-z0-9_./@+#-]*")
_CHOSEN = re.compile(
    r"(?:\b(?:us(?:e|es|ing)|drop(?:ping|ped)?|instead of|replaced?|never|install(?:ed)?|switch(?:ed)? to) |`)$",
    re.IGNORECASE,
)
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n*#-])\s*$")


@cache
def known() -> frozenset[str]:
    return frozenset(map(key_of, (tools() - set(_NO_ENTITY.split())) | set(_ALSO_KNOWN.split())))


def named_in(text: str, libraries: Collection[str] = ()) -> list[Entity]:
    """Names that stand alone, not those inside paths and addresses. `libraries` are the project's own, as keys."""
    found: dict[str, Entity] = {}
    for match in _NAME.finditer(text):
        name = match[0].rstrip("./-")
        key = key_of(name)
        if key in known() or key in libraries:
            is_doubtful = key in _EVERYDAY or (key not in known() and key.isalpha())
            if not is_doubtful or _is_used_as_name(name, text[max(match.start() - 20, 0) : match.start()]):
                found.setdefault(key, technology(name))
    return list(found.values())


def _is_used_as_name(word: str, before: str) -> bool:
    return bool(_CHOSEN.search(before)) or (word.istitle() and not _SENTENCE_START.search(before))
