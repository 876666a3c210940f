"""Lays the graph out as shallow trees on a grid, so that it fits the page and no label covers another.

An entity whose links do not fit in one tree appears again, in a later one.
"""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from gitmem.graph.view import Graph, GraphLink, GraphNode

WIDTH, GAP, HEIGHT, ROW, MARGIN = 1040, 104, 44, 52, 8
WIDEST, LETTER, PADDING = 380, 6.5, 36
DEPTH = 2


@dataclass(frozen=True)
class Box:
    """A node at its place, with its name broken into lines."""

    node: GraphNode
    x: int
    y: int
    width: int
    lines: list[str]


@dataclass(frozen=True)
class Arrow:
    """A link as an SVG path."""

    link: GraphLink
    path: str
    label: tuple[int, int] | None  # only the links of the tree have room for one


@dataclass
class Drawing:
    """All that the page draws."""

    width: int = WIDTH + GAP // 3  # a link within the last column curves out to its right
    height: int = MARGIN
    boxes: list[Box] = field(default_factory=list)
    lines: list[Arrow] = field(default_factory=list)
    unlinked: list[GraphNode] = field(default_factory=list)


def draw(graph: Graph) -> Drawing:
    """Lay out one tree after another, each around the node with the most links that are not yet drawn."""
    nodes = {node.id: node for node in graph.nodes}
    waiting = sorted((link for link in graph.links if link.start != link.end), key=lambda link: link.type)
    linked = _degrees(waiting)
    drawing = Drawing(
        unlinked=[node for node in graph.nodes if node.id not in linked and node.id != graph.centre]
    )
    while degrees := _degrees(waiting):
        root = graph.centre if graph.centre and graph.centre in degrees else degrees.most_common(1)[0][0]
        children = _tree(root, waiting)
        boxes = _boxes(_cells(root, children), nodes, drawing.height)
        parents = {child: parent for parent, some in children.items() for child in some}
        for link in (link for link in waiting if link.start in boxes and link.end in boxes):
            ends = ((link.start, link.end), (link.end, link.start))
            child = next((one for one, other in ends if parents.get(one) == other), "")
            parents.pop(child, None)  # a second link between the two gets no label
            drawing.lines.append(_arrow(link, boxes[link.start], boxes[link.end], boxes.get(child)))
        waiting = [link for link in waiting if link.start not in boxes or link.end not in boxes]
        drawing.boxes += boxes.values()
        drawing.height = max(box.y for box in boxes.values()) + ROW + 3 * MARGIN
    return drawing


def _degrees(links: list[GraphLink]) -> Counter[str]:
    return Counter(name for link in links for name in (link.start, link.end))


def _tree(root: str, links: list[GraphLink]) -> dict[str, list[str]]:
    """Map each node within DEPTH links of the root to its children, breadth first."""
    near: dict[str, list[str]] = defaultdict(list)
    for link in links:
        near[link.start].append(link.end)
        near[link.end].append(link.start)
    children: dict[str, list[str]] = {root: []}
    level = [root]
    for _ in range(DEPTH):
        for name in level:
            children[name] = [other for other in dict.fromkeys(near[name]) if other not in children]
            children |= {child: [] for child in children[name]}
        level = [child for name in level for child in children[name]]
    return children


def _cells(root: str, children: dict[str, list[str]]) -> dict[str, tuple[int, float]]:
    """Give each node a column and a row. A star spreads to both sides; a deeper tree grows to the right."""
    leaves = children[root]
    if len(leaves) == len(children) - 1 > 1:
        half = -(-len(leaves) // 2)
        sides = {name: (2 * (at // half), float(at % half)) for at, name in enumerate(leaves)}
        return {root: (1, (half - 1) / 2)} | sides
    cells: dict[str, tuple[int, float]] = {}
    waiting, row = [(root, 0)], 0
    while waiting:
        name, column = waiting.pop()
        cells[name] = (column, row)
        row += not children[name]
        waiting += [(child, column + 1) for child in reversed(children[name])]
    for name in reversed(cells):
        if some := children[name]:
            cells[name] = (cells[name][0], (cells[some[0]][1] + cells[some[-1]][1]) / 2)
    return cells


def _boxes(cells: dict[str, tuple[int, float]], nodes: dict[str, GraphNode], top: int) -> dict[str, Box]:
    gaps = max(column for column, _ in cells.values())
    width = min((WIDTH - gaps * GAP) // (gaps + 1), WIDEST)
    left = MARGIN + (WIDTH - gaps * (width + GAP) - width) // 2
    return {
        name: Box(
            nodes[name],
            left + column * (width + GAP),
            top + int(row * ROW),
            width,
            _lines(nodes[name], width),
        )
        for name, (column, row) in cells.items()
    }


def _lines(node: GraphNode, width: int) -> list[str]:
    """Break a node's name into at most two lines. A path that is too long keeps its end."""
    room, name = int((width - PADDING) / LETTER), node.name.replace("`", "")
    if node.kind in ("file", "symbol") and _fitting(name, room) != name:
        cut = max(name.rfind("/"), name.rfind(":")) + 1
        folder = _fitting(name[:cut][::-1], room)[::-1]
        folder = folder if folder == name[:cut] else f"…{folder[1:]}"
        return [*filter(None, [folder]), _shortened(name[cut:], room)]
    first = _fitting(name, room)
    if first != name and (end := max(first.rfind(" "), first.rfind("/") + 1)) > len(first) / 2:
        first = first[:end]
    return [first, *filter(None, [_shortened(name[len(first) :].strip(), room)])]


def _shortened(text: str, room: int) -> str:
    return text if _fitting(text, room) == text else _fitting(text, room - 1).rstrip() + "…"


def _fitting(text: str, room: float) -> str:
    """Return the start of a text that fits in `room` letters. Capitals and East Asian letters count as wider."""
    for at, letter in enumerate(text):
        room -= 2 if unicodedata.east_asian_width(letter) in "WF" else 1.3 if letter.isupper() else 1
        if room < 0:
            return text[:at]
    return text


def _arrow(link: GraphLink, start: Box, end: Box, child: Box | None) -> Arrow:
    from_y, to_y = start.y + HEIGHT // 2, end.y + HEIGHT // 2
    if start.x == end.x:
        x, bend = start.x + start.width, start.x + start.width + GAP // 3
        return Arrow(link, f"M{x} {from_y}C{bend} {from_y} {bend} {to_y} {x} {to_y}", None)
    from_x, to_x = (start.x + start.width, end.x) if start.x < end.x else (start.x, end.x + end.width)
    if child is None:
        bend = (from_x + to_x) // 2
        return Arrow(link, f"M{from_x} {from_y}C{bend} {from_y} {bend} {to_y} {to_x} {to_y}", None)
    # It bends beside the parent, and runs level to the child under its label.
    (px, py), (cx, cy) = ((from_x, from_y), (to_x, to_y))[:: 1 if child is end else -1]
    bend, level = px + (cx - px) // 4, px + (cx - px) * 2 // 5
    outward = f"M{px} {py}C{bend} {py} {px + (cx - px) // 10} {cy} {level} {cy}H{cx}"
    inward = f"M{cx} {cy}H{level}C{px + (cx - px) // 10} {cy} {bend} {py} {px + (cx - px) // 12} {py}H{px}"
    return Arrow(link, outward if child is end else inward, (px + (cx - px) * 13 // 20, cy - 7))
