"""The manual's links, and its list of stored fields, checked against the files and the code."""

import json
import re
from dataclasses import fields, replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from gitmem.model import STORED_AS, Memory, Note, PartialNote, Source, Step, Turn, Undone
from gitmem.store import frontmatter, layout, memory_file, note_file
from gitmem.store.anchors import Anchor
from gitmem.store.branch_files import Format, ProjectFile
from gitmem.store.erasures import Erasure
from gitmem.store.optional_fields import as_dict
from gitmem.team import file as team_file
from gitmem.transfer import export_format
from gitmem.transfer.handoff.document import Handoff

REPOSITORY = Path(__file__).parents[1]
PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("templates/**/*.md")]
FORMAT = (REPOSITORY / "docs/format.md").read_text(encoding="utf-8")
DAY = "2027-01-01"


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """Returns the page's headings as GitHub spells them in links."""
    tokens = tokens_of(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    inline = [child for token in tokens_of(page) for child in token.children or []]
    links = [
        each.attrs.get("href") or each.attrs["src"] for each in inline if each.type in ("link_open", "image")
    ]
    assert [link for link in links if ":" not in link and not resolves(link, page)] == []


def test_the_source_cites_only_pages_that_exist():
    sources = [*REPOSITORY.glob("gitmem/**/*.py"), *REPOSITORY.glob("benchmarks/*.py")]
    openings = (source.read_text(encoding="utf-8").partition('"""\n')[0] for source in sources)
    cited = {page for opening in openings for page in re.findall(r"docs/[\w-]+\.md", opening)}
    assert "docs/format.md" in cited and [page for page in cited if not (REPOSITORY / page).exists()] == []


def filled(kind, /, **given):
    """Returns a record with every field set, since an empty one is not written."""
    values = {str: DAY, bool: True, list[str]: [DAY], Undone: Undone.REVERTED}
    made = {each.name: values[each.type] for each in fields(kind) if each.type in values}
    return kind(**made | given)


def optional_names(kind):
    return {each.metadata[STORED_AS] for each in fields(kind) if STORED_AS in each.metadata}


def front_matter(data):
    return frontmatter.split(data)[0]


def stored_names():
    """Returns the names that gitmem writes, by the section of docs/format.md that must explain them."""
    source = filled(Source, code=[{"path": "a.py"}])
    memory = filled(Memory, kind="fact", sources=[source])
    turn = filled(Turn, steps=[Step("run", "ls")])
    note = filled(PartialNote, turns=[replace(turn, hidden=Undone.NO), turn], parts_before=1)
    memory_fields, rendered_note = front_matter(memory_file.render(memory)), note_file.render(note)
    turn_fields = json.loads(re.findall(rb"<!-- (.*) -->", rendered_note)[-1])
    in_files = {*memory_fields, *memory_fields["sources"][0], *front_matter(rendered_note), *turn_fields}
    exported = {name for each in (memory, source, Note(""), turn, *turn.steps) for name in as_dict(each)}
    handoff = vars(Handoff())
    return {
        "Branches and files": {
            *front_matter(Format().render()),
            *front_matter(ProjectFile("shop", []).render()),
        },
        "A memory": {*memory_fields, *optional_names(Memory), *layout.FOLDERS},
        "A source": {*memory_fields["sources"][0], *optional_names(Source)},
        "What `undone` means": {str(reason) for reason in Undone if reason},
        "A chat note": {*front_matter(rendered_note), *optional_names(Note)},
        "A turn": {*turn_fields, *optional_names(Turn)},
        "Anchors": set(Anchor._fields),
        "A team file": {*front_matter(team_file.render(memory)), "errors", "origin"},
        "A hand-off": {*handoff.pop("sections"), *handoff},
        "An export": {
            *export_format.as_json(export_format.ExportedProject("main"), {}),
            *exported - in_files,
        },
        "A purge's record": set(vars(Erasure())),
    }


@pytest.mark.parametrize(("section", "names"), stored_names().items(), ids=list(stored_names()))
def test_the_format_page_lists_every_stored_field(section, names):
    text = re.split(r"\n#+ ", FORMAT.partition(f"# {section}\n")[2])[0]
    assert names and sorted(name for name in names if f"`{name}`" not in text) == []
