import pytest

from gitmem.editors.cursor.code_page import repaired


def garbled(text):
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


@pytest.mark.parametrize(
    "text", ["café “quoted” Á", "仓库的规则", "Сборка упала", "știință 🙂", "C:/Users/Zoë"]
)
def test_garbled_text_is_repaired_and_sound_text_is_left(text):
    assert repaired(garbled(text)) == repaired(text) == text


@pytest.mark.parametrize("text", ["CAFÉ…", "groß…", "NÃO"])
def test_text_that_only_happens_to_be_valid_utf8_is_left(text):
    assert repaired(text) == text
