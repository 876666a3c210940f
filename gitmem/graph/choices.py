"""Recognises technologies in prose, and derives which of them a memory chooses, gives up or replaces."""

import re
from collections.abc import Collection
from functools import cache
from itertools import product

from gitmem.distill import extract
from gitmem.graph import facts
from gitmem.graph.facts import Entity, Facts, Row, key_of, technology
from gitmem.model import RULES_CONFIDENCE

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
    """Return the keys of the well-known technologies."""
    return frozenset(map(key_of, (extract.tools() - set(_NO_ENTITY.split())) | set(_ALSO_KNOWN.split())))


def named_in(text: str, libraries: Collection[str] = ()) -> list[Entity]:
    """Return the technologies in a text, outside paths and addresses. `libraries` are the project's own keys."""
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


def derive(found: Facts, memory: Row, successor: Row | None, libraries: Collection[str]) -> None:
    """Record what a memory says of technologies, and which memory superseded it."""
    entity = facts.memory(memory)
    if successor:
        found.mention(entity, memory)
        found.mention(facts.memory(successor), successor)
        found.link(facts.memory(successor), "supersedes", entity, successor)
    if memory.confidence < RULES_CONFIDENCE or not (named := named_in(memory.text, libraries)):
        return
    found.mention(entity, memory)
    for each in named:
        found.mention(each, memory)
    if memory.kind == "lesson":  # it may as well blame a tool as recommend it
        return
    wanted, refused, dropped = _sides(memory, named)
    for each in wanted if memory.kind != "fact" else []:  # a fact names things without choosing them
        found.link(entity, "uses", each, memory)
    if memory.status == "superseded":
        later = _sides(successor, named_in(successor.text, libraries))[0] if successor else []
        kept, had = {each.id for each in later}, {each.id for each in wanted}
        for new, old in product(later, wanted):
            if old.id not in kept and new.id not in had and extract.are_rivals(new.name, old.name):
                found.link(new, "supersedes", old, successor)  # for this job: it may still have others
        return
    for old in refused:
        heirs = [new for new in wanted if extract.are_rivals(new.name, old.name)]
        if heirs or old in dropped:
            found.mention(old, memory, "dropped")
            found.link(entity, "supersedes", old, memory)
        for new in heirs or (wanted if old in dropped and len(wanted) == 1 else []):
            found.link(new, "supersedes", old, memory)


def _sides(memory: Row, named: list[Entity]) -> tuple[list[Entity], list[Entity], list[Entity]]:
    """Return those that a memory is for, is against, and gives up. One that is only in its reason has no side."""
    sides = {each: extract.side_of(memory.text, each.name) for each in named}
    wanted, refused, dropped = (
        [each for each in named if sides[each] in kinds]
        for kinds in (["for"], ["against", "dropped"], ["dropped"])
    )
    return wanted, refused, dropped
