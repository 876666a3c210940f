import json
import os
import stat

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from gitmem.editors.settings.encoding import MAX_BYTES
from gitmem.editors.settings.jsonc import Settings
from gitmem.errors import GitmemError

posix = pytest.mark.skipif(os.name == "nt", reason="needs modes and symlinks")
seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)

SERVER = ["mcpServers", "gitmem"]
GAPS = st.lists(
    st.sampled_from([" ", "\t", "\n", "\n  ", "\n\n", '// a "}], ', "/* , ] // */", "/*\n é */"]).map(
        lambda piece: piece + "\n" if piece.startswith("//") else piece
    ),
    max_size=3,
).map("".join)
STRINGS = st.sampled_from(["a", "http://b", "/* c */", 'd"\\', "é\u2028", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | STRINGS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(STRINGS, inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(STRINGS, VALUES, max_size=3)


def spell(draw, value):
    """The value as JSON, with comments, spaces and trailing commas wherever they may stand."""
    if isinstance(value, dict):
        items = [f"{json.dumps(k)}{draw(GAPS)}:{draw(GAPS)}{spell(draw, v)}" for k, v in value.items()]
    elif isinstance(value, list):
        items = [spell(draw, element) for element in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    body = ",".join(draw(GAPS) + item + draw(GAPS) for item in items)
    body += ("," if items and draw(st.booleans()) else "") + draw(GAPS)
    return f"{{{body}}}" if isinstance(value, dict) else f"[{body}]"


@st.composite
def documents(draw):
    value = draw(OBJECTS)
    value |= draw(st.fixed_dictionaries({}, optional={"mcpServers": OBJECTS, "list": st.lists(VALUES)}))
    # This spacing is the mark of a key that gitmem added.
    text = (draw(GAPS) + spell(draw, value) + draw(GAPS)).replace('" :  ', '": ')
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return value, (draw(st.sampled_from(["", "\ufeff"])) + text).encode()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.json"


def edit(file, action, *args):
    opened = Settings(file)
    getattr(opened, action)(*args)
    return opened.save()


@seeded
@given(documents(), VALUES)
@example(({"mcpServers": {}, "list": []}, b'{"mcpServers":{ },"list":[]}'), None)
def test_adding_then_removing_restores_the_bytes(file, document, added):
    value, original = document
    file.write_bytes(original)
    edit(file, "set", SERVER, added)
    edit(file, "append", ["list"], added)
    servers, elements = value.get("mcpServers", {}) | {"gitmem": added}, [*value.get("list", []), added]
    assert Settings(file).get([]) == value | {"mcpServers": servers, "list": elements}
    if b"\r\n" in original:
        assert b"\n" not in file.read_bytes().replace(b"\r\n", b"")
    edit(file, "remove", SERVER)
    edit(file, "remove", ["list", len(elements) - 1])
    assert file.read_bytes() == original


@seeded
@given(st.data(), st.lists(st.integers(), min_size=1, max_size=4))
def test_removing_any_element_keeps_the_others_and_every_comment(file, data, elements):
    text = f'{{"list": {spell(data.draw, elements)}}}'
    file.write_bytes(text.encode())
    index = data.draw(st.integers(0, len(elements) - 1))
    edit(file, "remove", ["list", index])
    assert Settings(file).get(["list"]) == elements[:index] + elements[index + 1 :]
    assert file.read_bytes().count(b"/") == text.count("/")


@pytest.mark.parametrize("text", ["", "\n", "// note", "// note\r\n", "/* note */", "\ufeff", "{}", "{ \n}"])
def test_a_file_without_settings_comes_back_as_it_was(file, text):
    file.write_bytes(text.encode())
    edit(file, "set", SERVER, {"args": []})
    assert Settings(file).get([]) == {"mcpServers": {"gitmem": {"args": []}}}
    edit(file, "remove", SERVER)
    assert file.read_bytes() == text.encode()


def test_a_file_we_made_is_strict_json_and_goes_with_its_last_entry(file):
    edit(file, "set", SERVER, 1)
    assert json.loads(file.read_bytes()) == {"mcpServers": {"gitmem": 1}}
    edit(file, "remove", SERVER)
    assert not file.exists()


def test_a_comment_in_a_file_we_made_keeps_it(file):
    edit(file, "set", SERVER, 1)
    file.write_text(file.read_text().replace('"gitmem"', '// mine\n"gitmem"'))
    edit(file, "remove", SERVER)
    assert "// mine" in file.read_text()


def test_an_addition_follows_the_layout_and_leaves_a_comment_on_its_line(file):
    file.write_bytes(b'{\n\t"a": [\n\t\t1 // one\n\t]\n}')
    edit(file, "append", ["a"], {"b": 2})
    assert file.read_bytes() == b'{\n\t"a": [\n\t\t1, // one\n\t\t{\n\t\t\t"b": 2\n\t\t}\n\t]\n}'


def test_a_nested_hook_group(file):
    file.write_text('{"hooks": {"Stop": [{"hooks": [{"command": "theirs"}]}]}}')
    edit(file, "append", ["hooks", "Stop", 0, "hooks"], {"command": "old"})
    edit(file, "set", ["hooks", "Stop", 0, "hooks", 1, "command"], "new")
    assert file.read_text() == '{"hooks": {"Stop": [{"hooks": [{"command": "theirs"}, {"command": "new"}]}]}}'


def test_an_equal_value_is_not_written_again(file):
    file.write_text('{"a": [1, /* kept */ 2]}')
    assert not edit(file, "set", ["a"], [1, 2])


def test_of_two_equal_keys_the_last_is_edited(file):
    file.write_text('{"a": [1], "a": [2]}')
    edit(file, "append", ["a"], 3)
    assert file.read_text() == '{"a": [1], "a": [2, 3]}'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1 "b": 2}', "line 2, column 8"),
        (b'{"a": ', "expected a value"),
        (b"{,}", "quoted key"),
        (b'{"a" 1}', "expected :"),
        (b'{"a": NaN}', "expected a value"),
        (b'{"a": 01}', "malformed"),
        (b"{} {}", "after the end"),
        (b"{} /* open", "after the end"),
        (b"[]", "top level should be an object"),
        (b'{"mcpServers": null}', '"mcpServers" should be an object'),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[" * 100_000, "nested"),
        (b'{"a": ' + b"9" * 100_000 + b"}", "malformed"),
        (b'{"' + b"\\" * 500_000, "expected a value"),
        (b"/* " * 300_000, "expected a value"),
        (b" " * (MAX_BYTES + 1), "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_left_alone(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(GitmemError, match=cause) as refusal:
        edit(file, "set", SERVER, 1)
    assert str(file) in str(refusal.value)
    assert file.read_bytes() == content


def test_a_folder_in_its_place_is_refused(file):
    file.mkdir()
    with pytest.raises(GitmemError, match="not a file"):
        Settings(file)


def test_a_read_only_file_is_refused(file):
    file.write_text("{}")
    file.chmod(0o444)
    with pytest.raises(GitmemError, match="read-only"):
        edit(file, "set", SERVER, 1)
    assert file.read_text() == "{}"


@posix
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_a_symlink_stays_and_its_target_keeps_its_mode(file, tmp_path, mode):
    target = tmp_path / "dotfile.json"
    target.write_text("{}")
    target.chmod(mode)
    file.symlink_to(target.name)
    edit(file, "set", SERVER, 1)
    assert file.is_symlink()
    assert "gitmem" in target.read_text()
    assert stat.S_IMODE(target.stat().st_mode) == mode


@posix
def test_a_file_we_made_and_the_user_linked_does_not_dangle(file, tmp_path):
    edit(file, "set", SERVER, 1)
    file.symlink_to(file.rename(tmp_path / "dotfile.json"))
    edit(file, "remove", SERVER)
    assert file.is_symlink()
    assert json.loads(file.read_bytes()) == {}


@posix
@pytest.mark.parametrize("target", ["missing.json", "settings.json"])
def test_a_dead_or_looping_symlink_is_refused(file, target):
    file.symlink_to(target)
    with pytest.raises(GitmemError, match="left alone"):
        Settings(file)
