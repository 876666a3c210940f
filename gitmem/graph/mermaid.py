"""Writes a graph as a Mermaid flowchart."""

from gitmem.graph.view import Graph
from gitmem.text import one_line, printable, shorten

LONGEST_LABEL = 80


def flowchart(graph: Graph) -> list[str]:
    names = {node.id: f"n{at}" for at, node in enumerate(graph.nodes)}
    lines = ["flowchart LR"]
    for node in graph.nodes:
        kind = node.kind if node.status == "active" else f"{node.kind}, {node.status}"
        lines.append(f'    {names[node.id]}["{_text(node.name)} ({kind})"]')
    for link in graph.links:
        arrow = "-->" if link.status == "active" else "-.->"
        lines.append(f"    {names[link.start]} {arrow}|{link.type.replace('_', ' ')}| {names[link.end]}")
    return lines + ([f"    %% {graph.left_out} more left out"] if graph.left_out else [])


def _text(name: str) -> str:
    """Signs become character codes, so that none is read as Mermaid, Markdown or HTML."""
    short = shorten(one_line(printable(name)), LONGEST_LABEL)
    return "".join(
        sign if sign.isalnum() or (at and sign in " ,./-…") else f"#{ord(sign)};"
        for at, sign in enumerate(short)
    )
