import pytest

from gitmem.editors import generated


@pytest.fixture
def file(tmp_path):
    return tmp_path / "exclude"


@pytest.mark.parametrize("theirs", [b"", b"\n", b"a", b"a\n", b"a\r\n", b"/one\n", b"caf\xe9"])
@pytest.mark.parametrize("order", [("/one", "/two"), ("/two", "/one")])
def test_removing_in_any_order_restores_the_bytes(file, theirs, order):
    file.write_bytes(theirs)
    for pattern in ("/one", "/two", "/one"):
        generated.add(file, [pattern])
    assert set(theirs.splitlines()) | {b"/one", b"/two"} <= set(file.read_bytes().splitlines())
    for pattern in order:
        assert generated.remove(file, [pattern])
    assert not generated.remove(file, ["/one"])
    assert file.read_bytes() == theirs


def test_a_line_added_after_ours_stays_a_line_of_its_own(file):
    file.write_bytes(b"a")
    generated.add(file, ["/one"])
    file.write_bytes(file.read_bytes() + b"b\n")
    generated.remove(file, ["/one"])
    assert file.read_bytes() == b"a\nb\n"


def test_a_file_we_made_goes_even_after_its_line_endings_changed(file):
    generated.add(file, ["/one"])
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    generated.remove(file, ["/one"])
    assert not file.exists()
