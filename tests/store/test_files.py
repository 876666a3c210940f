import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.errors import FormatError
from gitmem.model import Memory, Note, Source, Step, Turn
from gitmem.store import layout, records
from gitmem.text import one_line, printable

LOOKALIKES = [
    "\n---\n",
    "\n## Turns\n",
    "\n## Next step\n",
    "\n### Turn x\n",
    "\n**User**\n",
    "<!-- source ab -->",
]
pieces = st.sampled_from([*LOOKALIKES, "\n", "> ", "    ", "\\", "#", "-->", "0123456"]) | st.text(max_size=6)
prose = (
    st.lists(pieces, min_size=1, max_size=6).map(lambda parts: printable("".join(parts)).strip()).filter(bool)
)
line = prose.map(one_line).filter(bool)
steps = st.builds(Step, st.just("say"), prose) | st.builds(
    Step, st.sampled_from(["run", "call"]), prose, prose, st.just("failed"), st.none() | st.integers(-9, 255)
)
turns = st.builds(Turn, st.just("ab-1"), prose, st.lists(steps, max_size=3), branch=line)
MEMORY = "decisions/2026-12/queue-012345678901.md"


@given(
    st.builds(
        Note, line, title=line, summary=line, next_step=line, turns=st.lists(turns, min_size=1, max_size=3)
    )
)
def test_a_note_parses_back_without_loss(note):
    note.path = layout.new_path(note)
    assert records.parse(note.path, records.render(note)) == note
    assert layout.key_of(note.path) == ("note", layout.note_key(note.chat))


@given(prose, prose, line)
def test_a_memory_parses_back_without_loss(text, quote, chat):
    source = Source("0123456", chat=chat, quote=quote, paths=[chat], extra={"later": [1]})
    memory = Memory("012345678901", "decision", text, sources=[source], path=MEMORY, extra={"Team": {"a": 1}})
    assert records.parse(MEMORY, records.render(memory)) == memory


def test_a_memory_as_people_save_it():
    saved = (
        "\ufeff\r\n--- \r\n# mine\r\nKind: Preference\r\n\r\nPinned: yes\r\n---\r\n\r\n\r\nUse tabs.\r\n\r\n"
    )
    memory = records.parse("Facts/Tabs.MD", saved.encode())
    assert (memory.kind, memory.pinned, memory.text) == ("preference", True, "Use tabs.")
    assert records.parse("Decisions/plain.md", b"Use Postgres.").kind == "decision"


@pytest.mark.parametrize(
    "data",
    [b"---\nkind: fact\n", b"---\n: [\n---\nx", b"\xff\xfe", b"---\na: &a [1]\nb: *a\n---\nx", b"", b"---\n- a\n---\nx",
     b"---\nconfidence: high\n---\nx", b"---\na: " + b"[" * 99_999 + b"\n---\nx", b"---\nsources: 3\n---\nx"],
    ids=range(9),
)  # fmt: skip
def test_a_broken_memory_is_a_format_error(data):
    with pytest.raises(FormatError):
        records.parse(MEMORY, data)


@given(st.binary(max_size=40) | prose.map(lambda text: f"---\n{text}\n---\n{text}".encode()))
def test_any_bytes_parse_or_are_a_format_error(data):
    for path in (MEMORY, "chats/2026-12/2026-12-01-a.md"):
        try:
            assert records.parse(path, data).path == path
        except FormatError as fault:
            assert str(fault)
