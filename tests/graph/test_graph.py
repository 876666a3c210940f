import json
import re
import shutil

import pytest

from gitmem.errors import GitmemError
from gitmem.graph import tables
from gitmem.graph.mermaid import flowchart
from gitmem.graph.view import UnknownEntity
from gitmem.model import Memory, Note, Source, Step, Turn, Undone
from gitmem.store.anchors import Anchor, store_anchors
from tests.machines import DATA

ERROR = "KeyError: 'tenant' is missing from the header"
FAILED, PASSED = Step("run", "pytest", ERROR, "failed"), Step("run", "pytest", "", "ok")
EDIT = Step("edit", "app/auth.py")


def ran(command, outcome="ok"):
    return Step("run", command, "", outcome)


def undo(shelf, name, reason="forgotten"):
    memory = shelf.store.catalog.memory(shelf.project.branch, name)
    memory.undone = Undone(reason)
    shelf.put(memory)


def test_the_week(rig, shelf):
    for chat in json.loads((DATA / "week.json").read_bytes())[:5]:
        editor = rig.chat()
        for turn in chat["turns"]:
            editor.turn(**turn)
        rig.settle()
    error, lesson = "AssertionError: balance 900 != 800", rig.entry("FOR UPDATE")
    assert {
        ("Postgres", "supersedes", "rq"),
        ("uv", "supersedes", "pip"),
        ("shop", "uses", "pytest"),
        ("shop", "depends_on", "alembic"),
        ("a lost update under READ COMMITTED", "causes", error),
        ("ledger/transfer.py", "implements", lesson.text),
    } <= shelf.links()
    (fix,) = (link for link in shelf.graph("balance 900").links if link.type == "fixes")
    assert [source.id for source in fix.sources] == [lesson.id]  # and not the dead end
    statuses = shelf.statuses()
    assert statuses["rq"] == statuses[rig.entry("already run Redis").text] == "superseded"
    assert statuses["Redis"] == "active"  # it still holds the sessions


@pytest.mark.parametrize(
    ("steps", "is_fixed"),
    [
        ([FAILED, EDIT, PASSED], True),
        ([FAILED, ran("make fixtures"), PASSED], True),
        ([FAILED, ran("git submodule update --init"), PASSED], True),
        ([FAILED, ran("git status"), PASSED], False),
        ([FAILED, PASSED], False),
        ([FAILED, EDIT], False),
        ([FAILED, EDIT, ran("pytest -k other")], False),
        ([FAILED, EDIT, PASSED, Step("run", "pytest", f"{ERROR}\n1 failed", "failed")], False),
    ],
)
def test_a_fix_needs_a_change_and_a_passing_run(shelf, steps, is_fixed):
    shelf.chat("a", ("Go on", *steps))
    assert any(type == "fixes" for _, type, _ in shelf.links("tenant")) == is_fixed


def test_symbols_implement_the_decision_anchored_to_them(shelf):
    turn, source = Turn("t", "Go", [EDIT], "2026-06-01T00:00:00.000Z"), Source("b" * 12, paths=[EDIT.text])
    for record in (turn, source):
        store_anchors(record, [Anchor(EDIT.text, "Guard.check")])
    shelf.put(Note("a", turns=[turn]), Memory("b" * 12, "decision", "Deny by default.", sources=[source]))
    assert {
        ("app/auth.py", "implements", "app/auth.py:Guard.check"),
        ("app/auth.py:Guard.check", "implements", "Deny by default."),
    } <= shelf.links("check")


def test_what_only_went_along_with_the_work_is_left_out(rig, shelf):
    manifest = '[project]\nname = "shop"\ndependencies = ["rq"]\n[project.optional-dependencies]\n'
    (rig.cwd / "pyproject.toml").write_text(manifest + 'docs = ["alabaster"]\nall = ["shop[docs]"]')
    (rig.cwd / "requirements-docs.txt").write_text("sphinx")
    changes = [EDIT, Step("edit", "CHANGELOG.rst"), Step("edit", "tests/test_auth.py")]
    shelf.chat("a", ("Is Kafka like Redis?", FAILED, *changes, PASSED), ("Kafka again", Step("edit", "b.py")))
    shelf.chat("b", ("I get\nTypeError: Load failed", "Perhaps it is the proxy."))
    shelf.memory("Perhaps it is the proxy.", "lesson", chat="b", confidence=0.6)
    solution = "Edited app/auth.py, and pytest passed"
    assert set(shelf.statuses()) == {"shop", "rq", "pytest", ERROR, solution, EDIT.text}
    assert shelf.graph("kafka").centre == "technology:kafka"  # it can still be asked for


@pytest.mark.parametrize("fields", [{"cause": "the proxy drops it"}, {}])
def test_a_cause_comes_from_its_field_or_else_its_label(shelf, fields):
    shelf.chat("a", ("Go on", FAILED, EDIT, PASSED))
    text = f"{'It fails as' if fields else 'Cause:'} the proxy drops it. Use a dash."
    shelf.memory(text, "lesson", chat="a", evidence="proven", **fields)
    assert {("the proxy drops it", "causes", ERROR), (text, "fixes", ERROR)} <= shelf.links()


def test_what_was_undone_leaves_and_comes_back(shelf):
    shelf.chat("a", ("Try Kafka", ran("uv add confluent-kafka"), FAILED, EDIT, PASSED))
    name = shelf.memory("Use Kafka for events.", chat="a")
    before = shelf.graph()
    assert {"Kafka", "confluent-kafka", ERROR, EDIT.text} <= {node.name for node in before.nodes}
    undo(shelf, name)
    assert shelf.graph().nodes == []
    with pytest.raises(UnknownEntity) as unknown:
        shelf.graph("kafk")
    assert unknown.value.near == []
    undo(shelf, name, "")
    assert shelf.graph() == before


def test_following_changes_gives_what_a_fresh_index_gives(shelf):
    old = shelf.memory("Use moment for dates.")
    shelf.chat("a", ("One", FAILED), ("Two", EDIT, PASSED))
    shelf.chat("b", ("Dates", ran("npm i left-pad")))
    shelf.chat("untouched", ("Lint", ran("ruff check")))
    assert ("shop", "depends_on", "left-pad") in shelf.links()
    shelf.chat("a", ("One", FAILED))
    shelf.chat("b", ("Dates", ran("npm rm moment && npm i date-fns")))
    shelf.memory("Use date-fns for dates.", day="2026-06-11", supersedes=[old])
    shelf.index.use(tables.note_changes)
    assert sorted(shelf.index.use(lambda db: tables.stale(db, tables.CHATS, 10))) == ["a", "b"]
    followed = shelf.graph()
    assert ("Use moment for dates.", "uses", "moment") in shelf.links()
    shutil.rmtree(shelf.store.home.cache / "index")
    assert shelf.graph() == followed


def test_a_distill_derives_nothing(rig, shelf):
    rig.chat().turn("Use pnpm here, never npm.")
    rig.settle()
    tables = "SELECT name FROM sqlite_master WHERE name LIKE 'graph%'"
    assert shelf.index.use(lambda db: db.execute(tables).fetchall()) == []


def test_the_manifest_has_the_last_word(rig, shelf):
    shelf.chat("a", ("Tidy", ran("uv remove rq")))
    (rig.cwd / "requirements.txt").write_text("RQ\nattrs\n")
    node = shelf.graph("rq").nodes[0]
    assert (node.status, node.sources[0].id) == ("active", "requirements.txt")
    (rig.cwd / "requirements.txt").unlink()
    assert shelf.statuses()["rq"] == "superseded"


def test_finding_the_entity_that_was_meant(shelf):
    shelf.chat("a", ("On PostgreSQL", EDIT, Step("edit", "lib/auth.py")))
    assert shelf.graph("postgres").centre == "technology:postgres"
    assert shelf.graph(".\\App\\auth.py").centre == "file:app/auth.py"
    for given, near in (
        ("auth.py", ["app/auth.py", "lib/auth.py"]),
        ("postgers", ["PostgreSQL"]),
        ("%'", []),
    ):
        with pytest.raises(GitmemError) as unknown:
            shelf.graph(given)
        assert unknown.value.near == near


def test_a_limit_keeps_every_kind(rig, shelf):
    (rig.cwd / "requirements.txt").write_text("\n".join(f"lib{number}" for number in range(90)))
    shelf.chat("a", ("Go on", FAILED, EDIT, PASSED))
    graph = shelf.graph(limit=8)
    assert (len(graph.nodes), graph.left_out) == (8, 87)
    assert {node.kind for node in graph.nodes} == {"project", "library", "tool", "error", "solution", "file"}


def test_stored_text_stays_text_in_mermaid(shelf):
    shelf.memory('Use Redis "]; click n0 href <b>`x`</b> %%{init}%% #35; \x1b[31m|')
    _, *lines = flowchart(shelf.graph("redis"))
    shape = r'    n\d\["(?:[\w ,./-]|#\d+;)+ \(\w+\)"\]|    n\d -->\|uses\| n\d'
    assert len(lines) == 3 and all(re.fullmatch(shape, line) for line in lines)


def test_the_command(machine, shop):
    assert "empty" in machine.ok("graph", cwd=shop)
    (shop / "package.json").write_text('{"dependencies": {"zod": "3"}}')
    assert "library zod  [package.json]" in machine.ok("graph", "zod", cwd=shop)
    assert machine.ok("graph", "--format", "Mermaid", cwd=shop).startswith("flowchart LR")
    (link,) = machine.json("graph", cwd=shop)["links"]
    assert (link["type"], link["end"]) == ("depends_on", "technology:zod")
    for arguments, told in ((["zodd"], "  zod"), (["--mermaid", "--json"], "one format")):
        done = machine.gitmem("graph", *arguments, cwd=shop)
        assert done.returncode == 1 and told in done.stderr
