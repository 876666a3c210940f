"""Reads a hub, the folder in which the tool cursor-agent-memory keeps context, feedback and project files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from gitmem.errors import FormatError
from gitmem.model import Kind
from gitmem.redact import Redactor
from gitmem.redact.registry import Registry
from gitmem.transfer.tally import fault_in
from gitmem.transfer.tools import outline, source_files
from gitmem.transfer.tools.found import CURATED, UNSURE, Statement, ToolMemory
from gitmem.transfer.tools.hub_chats import Extracts
from gitmem.transfer.tools.lead_ins import is_ban
from gitmem.transfer.tools.outline import Block
from gitmem.transfer.tools.plain import kind_of

TOOL = "cursor-agent-memory"
_LANDMARKS = ("context/GLOBAL_CONTEXT.md", "chats/manifest.json", "chats/projects", "feedback/wins.md")
_TEMPLATE_FILE = re.compile(r"(?i)(?:index|readme|example|.*-prompt)\.md")
_TEMPLATE_TEXT = re.compile(
    r"(?:[^:]{1,40}: )?\(.*\)\.?$|_(?:Last updated|Nav|Index|No forward pointer)|\[\?\] _Not refreshed"
    r"|.*(?:YYYY-MM|\bexample-app\b)|Name: local; Purpose: dev; URL / host: localhost$"
    r"|Never commit: passwords, `\.env`, local config overrides$|Hub: `\$MEMORY_HOME`|Session order: "
    r"|No secrets: never store|One paragraph: what this project"
)
_TAG = re.compile(r"\[(extracted|bootstrap|auto|curated)\] *")
_MONTH = re.compile(r"(\d{4}-\d\d(?:-\d\d)?)\b[ :—-]*")
_REQUEST = re.compile(r"(?i)[?？]|\bplease\b|^(?:fix|run|check|show|try|look|can you|why|what|how)\b")
_SECTIONS: dict[str, Kind] = {"decisions": "decision", "preferences": "preference"}


def recognises(path: Path) -> bool:
    return any((path / landmark).exists() for landmark in _LANDMARKS)


def read(path: Path, secrets: Registry) -> ToolMemory:
    """Reads a hub's chats and statements, leaving out the text of the tool's own templates."""
    found, redactor = ToolMemory(TOOL), Redactor(os.urandom(8).hex(), registry=secrets)
    chats = Extracts(path / "chats", found, redactor)
    for folder in (
        "context",
        "feedback",
        "chats/projects",
        "chats/archive",
        "context/archive",
        "feedback/archive",
    ):
        for file in source_files.files_in(path / folder, ".md"):
            try:
                statements = (
                    [] if _TEMPLATE_FILE.fullmatch(file.name) else _read(folder, file, chats, redactor)
                )
            except (FormatError, OSError) as fault:
                found.faults.append(fault_in(file, fault))
                continue
            for statement in statements:  # what was archived is old, and may or may not still hold
                statement.confidence = UNSURE if folder.endswith("archive") else statement.confidence
            found.statements += statements
    for statement in found.statements:
        statement.text = redactor.mask_known(statement.text)
    return found


def _read(folder: str, file: Path, chats: Extracts, redactor: Redactor) -> list[Statement]:
    """Reads one Markdown file. The folder that it is in says what kind of statements it holds."""
    text = outline.redacted_text(file, redactor)
    said = outline.date_of(file, text)
    items = outline.items(re.sub(r"(?m)^− ", "- ", text))
    for item in items:  # the template's prose governs nothing, and must not hide a line's tag
        if _TEMPLATE_TEXT.match(item.lead) or _TAG.match(item.own) or not (item.section or is_ban(item.lead)):
            item.text = item.own
    items = [item for item in items if not _TEMPLATE_TEXT.match(_TAG.sub("", item.text))]
    if folder == "chats/archive":
        items = [Block(item.text, "Decisions") for item in items if item.marker]
        return list(_of_project(file.stem.removesuffix("-decisions"), items, said, chats))
    if folder == "chats/projects":
        return list(_of_project(file.stem, items, said, chats))
    items = [item for item in items if item.section or item.marker]  # a file's preamble explains the file
    if folder.startswith("feedback"):
        return list(_of_feedback(file.stem.lower(), items, said, chats))
    return list(_of_context(file.stem.lower(), items, said))


def _of_context(name: str, items: list[Block], said: str) -> Iterator[Statement]:
    """Yields the global statements. The table of projects is left out, since it quotes each one's prompts."""
    for item in items:
        if name != "global_context" or item.section.lower() not in ("projects", "quick pointers"):
            kind: Kind = "preference" if name.startswith(("conventions", "preferences")) else "fact"
            yield Statement(None, kind, item.alone, said, "user")


def _of_feedback(name: str, items: list[Block], said: str, chats: Extracts) -> Iterator[Statement]:
    """Yields wins and fails as lessons. They are global, unless their topic names a project."""
    for item in items:
        if "_superseded →" in item.text:  # it became a convention
            continue
        dated = _MONTH.match(item.section)
        topic = item.section[dated.end() :] if dated else ""
        failed = name.startswith("fail") and item.marker != "+"
        slug = chats.slug_in(topic)
        yield Statement(
            chats.source_of(slug, item.text)[0] if slug else None,
            "lesson",
            f"{topic}: {item.text}" if topic else item.text,
            (dated and source_files.time_in(dated[1])) or said,
            evidence="failed" if failed else "confirmed",
        )


def _of_project(slug: str, items: list[Block], said: str, chats: Extracts) -> Iterator[Statement]:
    """Yields a project's statements. Those that the tool extracted by itself are unsure."""
    for item in items:
        section = item.section.lower()
        tag = _TAG.match(item.text)
        item.text = text = item.text[tag.end() :] if tag else item.text
        is_guess = bool(tag and tag[1] != "curated") or (section == "summary" and bool(item.marker))
        if section == "recent" or (is_guess and _is_junk(text, slug, chats)):
            continue
        origin, dated, chat = chats.source_of(slug, text)
        confidence = UNSURE if is_guess else CURATED
        if section == "next step":
            if tag or not chats.is_echo(slug, text):
                yield Statement(origin, "next", text, said, chat="" if tag else chat)
        elif section == "open threads":
            yield Statement(origin, "fact", f"Still open: {text}", said, confidence=confidence)
        else:
            kind = _SECTIONS.get(section) or kind_of(section, text)
            when, chat = (dated or said, chat) if is_guess else (said, "")
            yield Statement(origin, kind, item.alone, when, confidence=confidence, chat=chat)


def _is_junk(text: str, slug: str, chats: Extracts) -> bool:
    """Whether an extracted line is too short, a request, or part of a chat that is imported whole anyway."""
    is_scrap = len(text) < 20 and text.isascii()
    return is_scrap or bool(_REQUEST.search(text)) or chats.has_passage(slug, text)
