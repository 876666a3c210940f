"""The command `graph`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from gitmem.app.graph import graph_of
from gitmem.cli.common import JsonOption, ProjectOption, open_app, project_needed
from gitmem.cli.output import page, paint, print_json, say, warn
from gitmem.errors import GitmemError
from gitmem.graph.mermaid import flowchart
from gitmem.graph.view import DEFAULT_NODES, KINDS, MOST_NODES, Citation, Graph, GraphNode
from gitmem.text import one_line, shorten

FORMATS = ("text", "mermaid", "json")
_PASSIVE = {
    "uses": "used by",
    "depends_on": "needed by",
    "implements": "implemented by",
    "fixes": "fixed by",
    "causes": "caused by",
    "supersedes": "superseded by",
}


def graph(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ENTITY", help="A library, tool, file, symbol, memory id or part of an error."
        ),
    ] = None,
    form: Annotated[str, typer.Option("--format", metavar="|".join(FORMATS))] = "",
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid flowchart.")] = False,
    limit: Annotated[
        int,
        typer.Option("--limit", "-n", min=1, max=MOST_NODES, metavar="N", help="At most this many entities."),
    ] = DEFAULT_NODES,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what is linked to a library, file or error. With no entity, an overview of the project.

    Example: gitmem graph redis --format mermaid
    """
    forms = {form.lower(), "mermaid" if mermaid else "", "json" if as_json else ""} - {""}
    if len(forms) > 1 or not forms <= set(FORMATS):
        raise GitmemError(f"Give one format: text, mermaid or json, not {' and '.join(sorted(forms))}.")
    app = open_app()
    found = graph_of(app, project_needed(app, project), " ".join(words or []), limit)
    for problem in found.problems:
        warn(problem)
    if "json" in forms:
        print_json(asdict(found))
    elif "mermaid" in forms:
        say(*flowchart(found))
    elif found.nodes:
        more = [f"… and {found.left_out:,} more. `--limit N` shows more."] if found.left_out else []
        page([*(_neighbourhood(found) if found.centre else _overview(found)), *more])
    else:
        say("The graph is empty. It grows from this project's manifests, chats and memories.")


def _overview(found: Graph) -> Iterator[str]:
    nodes = {node.id: node for node in found.nodes}
    shown_under_another = {link.end for link in found.links}
    for node in sorted(found.nodes, key=lambda node: KINDS.index(node.kind)):
        links = [link for link in found.links if link.start == node.id]
        if links or node.id not in shown_under_another:
            yield _named(node)
        for link in links:
            yield f"    {_verb(link.type):<11} {_named(nodes[link.end], 70)}"


def _neighbourhood(found: Graph) -> Iterator[str]:
    centre, *others = found.nodes
    yield _named(centre, 400) + _cited(centre.sources)
    for node in others:
        links = [link for link in found.links if {link.start, link.end} == {centre.id, node.id}]
        for link in links:
            verb = _verb(link.type) if link.start == centre.id else _PASSIVE[link.type]
            yield f"  {verb:<14} {_named(node)}{_cited(link.sources)}"
        if not links:
            yield f"  {'named in':<14} {_named(node)}{_cited(node.sources)}"


def _verb(link_type: str) -> str:
    return link_type.replace("_", " ")


def _named(node: GraphNode, length: int = 110) -> str:
    status = "" if node.status == "active" else paint(f" ({node.status})", "magenta")
    return f"{paint(node.kind, 'dim')} {paint(shorten(one_line(node.name), length), 'bold')}{status}"


def _cited(sources: list[Citation]) -> str:
    names = [source.id if source.kind == "manifest" else source.id[:8] for source in sources[:3]]
    return paint(f"  [{', '.join(names)}]", "yellow") if names else ""
