from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from gitmem.graph.view import Graph, GraphLink, GraphNode
from gitmem.viewer import charts, graph_layout, markup
from tests.effort import examples

NAMES = st.sampled_from("abcdefghijklmn")


@examples(60)
@given(
    st.lists(st.tuples(NAMES, NAMES).filter(lambda ends: ends[0] != ends[1]), unique=True), st.none() | NAMES
)
def test_every_entity_and_link_is_drawn_on_the_page_and_none_covers_another(pairs, centre):
    nodes = [GraphNode(name, "file", f"src/{name * 90}/{name}.py", "active", []) for name in "abcdefghijklmn"]
    links = [GraphLink(start, "uses", end, "active", []) for start, end in pairs]
    drawn = graph_layout.draw(Graph(centre, nodes, links, 0))
    shown = {box.node.id for box in drawn.boxes} | {node.id for node in drawn.unlinked}
    assert shown | {centre} == {node.id for node in nodes} | {centre}
    assert sorted((line.link.start, line.link.end) for line in drawn.lines) == sorted(pairs)
    for box in drawn.boxes:
        assert 0 <= box.x <= drawn.width - box.width and 0 <= box.y <= drawn.height - graph_layout.HEIGHT
        assert box.lines[-1] == f"{box.node.id}.py"
    for one, other in combinations(drawn.boxes, 2):
        assert abs(one.y - other.y) >= graph_layout.HEIGHT or abs(one.x - other.x) >= one.width


def test_a_chart_is_to_scale_and_keeps_the_gaps_in_time():
    chart = charts.columns({"2025-11": {"fact": 10, "lesson": 30}, "2026-06": {"fact": 20, "lesson": 0}})
    assert [len(column.parts) for column in chart.columns] == [2, 0, 0, 0, 0, 0, 0, 1]
    assert [part.height for column in chart.columns for part in column.parts] == [40, 120, 80]
    assert chart.ticks[-1] == (40, charts.TOP)


def test_markdown_has_no_html_image_or_style_and_links_only_to_the_web():
    shown = markup.markdown(
        "<b>x</b> ![a](http://example.test/a.png) [b](javascript:alert(1)) [c](/do/forget) [d](//example.test)"
        " **strong**\n\n|a|\n|:-:|\n|b|"
    )
    assert "<strong>strong</strong>" in shown and "<table>" in shown and shown.count("href=") == 1
    assert 'rel="noreferrer noopener"' in shown and not any(
        part in shown for part in ("<b>", "<img", "style=")
    )


def test_a_rewording_marks_only_the_words_that_changed():
    assert markup.reworded("Use <bun> here.", "Use <npm> here.") == (
        "Use &lt;<del>npm</del>&gt; here.",
        "Use &lt;<ins>bun</ins>&gt; here.",
    )
