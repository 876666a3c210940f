"""Registering the server in Codex's config.toml, however its tables are written."""

import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.editors.codex import install as codex
from gitmem.editors.cursor import install as cursor
from gitmem.editors.launch import server_entry
from gitmem.editors.settings import jsonc_edits, toml_edits
from gitmem.errors import GitmemError
from tests.effort import examples

STORE, MOVED = Path('/data/it\'s "mine" 🙂'), Path("/data/moved")
ARGS = 'args = ["-E", "-P", "-m", "gitmem", "mcp"]'
TOP = [
    'model = "small" # note cheap',
    "# note [mcp_servers.gitmem]",
    "",
    'instructions = """\n[mcp_servers.gitmem]\ncommand = "x" \\""" # text\n""""',
    "path = '''C:\\tools\\''''",
    'notify = [\n  "say", # note loud\n  ["]"],\n  { a = 1 },\n]',
    "  tui . 'the.me' = 1979-05-27 07:32:00.5",
]
TABLES = [
    '# note why\n[projects."/a.b/#c"]\ntrust_level = "trusted"',
    "[[skills.config]]\nenabled = false\n\n[[skills.config]] # note second\nenabled = true",
    "[profiles.fast]\nmcp_servers.gitmem.enabled = false",
    "\n\n# note the end",
]
# Each way to write servers: what goes among the top-level keys, and the tables that go below them.
THEIRS = [
    ([], []),
    (['mcp_servers.docs.command = "d"', '"mcp_servers".docs.env.A = "1"'], []),
    (['mcp_servers = { docs = { command = "d}" } } # note inline'], []),
    (["mcp_servers={}"], []),
    ([], ["[mcp_servers]"]),
    ([], ['[ mcp_servers ] # note all\ndocs = { command = "d" }\ndb.command = "b"']),
    ([], ['[mcp_servers.docs]\ncommand = "d"', '[mcp_servers.docs.env]\nA = "1"', "['mcp_servers'.db]"]),
]
OURS = [
    ([f"mcp_servers.gitmem.{ARGS}", 'mcp_servers.gitmem.env.A = "1" # note a'], []),
    ([f'mcp_servers = {{ gitmem = {{ command = "old", {ARGS} }}, db = {{}} }}'], []),
    ([f'mcp_servers = {{ gitmem.{ARGS}, db.command = "b", gitmem.env = {{}} }}'], []),
    ([], [f'[mcp_servers]\ngitmem.{ARGS}\ndb.command = "b"\ngitmem.command = "old"']),
    ([], [f'[mcp_servers."gitmem"] # note ours\n# note in\n{ARGS}', '[mcp_servers.gitmem.env]\nA = "1"']),
    ([], ["[mcp_servers.gitmem]\n" + ARGS.replace(", ", ", # note arg\n"), "[mcp_servers.gitmem.tools.x]"]),
]


@st.composite
def configs(draw, servers):
    keys, tables = draw(st.sampled_from(servers))
    keys = draw(st.permutations(keys + draw(st.lists(st.sampled_from(TOP), unique=True))))
    tables = draw(st.permutations(tables + draw(st.lists(st.sampled_from(TABLES), unique=True))))
    text = "\n".join(["# note first", *keys, *tables]) + draw(st.sampled_from(["", "\n", "\n\n"]))
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@pytest.fixture
def file(temporary_home):
    (temporary_home / ".codex").mkdir()
    return temporary_home / ".codex" / "config.toml"


def read(file):
    """Our server, every other setting, and the comments."""
    text = file.read_bytes().decode("utf-8-sig")
    values = tomllib.loads(text)
    server = values.setdefault("mcp_servers", {}).pop("gitmem", None)
    return server, values, re.findall(r"# note[^\r\n]*", text)


@examples(150)
@given(text=configs(THEIRS))
def test_installing_adds_only_the_server_and_uninstalling_restores_every_byte(file, text):
    file.write_bytes(text.encode())
    _, *rest = read(file)
    for store in (STORE, MOVED):
        codex.install_server(store)
        assert read(file) == (server_entry(store), *rest)
    assert "Already" in codex.install_server(MOVED)[0]
    assert "\r" not in text or b"\n" not in file.read_bytes().replace(b"\r\n", b"")
    codex.uninstall_server()
    assert file.read_bytes() == text.encode()


@examples(150)
@given(text=configs(OURS))
def test_an_entry_that_the_user_rewrote_is_updated_and_removed(file, text):
    file.write_bytes(text.encode())
    before, *rest = read(file)
    codex.install_server(STORE)
    ours = server_entry(STORE)
    assert read(file) == (before | ours | {"env": before.get("env", {}) | ours["env"]}, *rest)
    codex.uninstall_server()
    assert read(file) == (None, *rest)


def test_an_inline_table_over_several_lines_is_kept(file):
    text = b'limit = nan\nmcp_servers = {\n  db = { command = "b" }, # mine\n}\n'
    file.write_bytes(text)
    codex.install_server(STORE)
    assert codex.registered_server() == server_entry(STORE)
    codex.uninstall_server()
    assert file.read_bytes() == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"model = ", "not valid TOML"),
        (b"[a]\nb = 1\n[a.b]\n", "not valid TOML"),
        (b"[[mcp_servers]]\n", "should be a table"),
        (b'[mcp_servers.gitmem]\ncommand = "npx"\n', "another server"),
        ("a = 1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_take_the_server_is_left_alone(file, text, cause):
    file.write_bytes(text)
    with pytest.raises(GitmemError, match=cause):
        codex.install_server(STORE)
    assert file.read_bytes() == text


def test_an_edit_that_would_change_another_setting_is_not_written(file, temporary_home, monkeypatch):
    servers = temporary_home / ".cursor" / "mcp.json"
    servers.parent.mkdir()
    servers.write_text('{"mine": 1}')
    file.write_text("mine = 1\n")
    add, ways = jsonc_edits.add, toml_edits.ways_to_set
    monkeypatch.setattr(jsonc_edits, "add", lambda *args: add(*args).replace("mine", "lost"))
    monkeypatch.setattr(
        toml_edits, "ways_to_set", lambda *args: [text.replace("mine", "lost") for text in ways(*args)]
    )
    for editor in (codex, cursor):
        with pytest.raises(GitmemError, match="other settings"):
            editor.install_server(STORE)
    assert (file.read_text(), servers.read_text()) == ("mine = 1\n", '{"mine": 1}')
