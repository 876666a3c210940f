"""The words by which an error is known again."""

import random

from gitmem.signatures import signatures, stable_words
from gitmem.terms import tokens


def test_its_words_are_the_tokens_that_the_index_has():
    rng = random.Random(1)
    words = ["get", "HTTP", "URLs", "Error", "X", "_", "404x", "g++", "C#", "TS2307", "größe", "错误"]
    pieces = [*words, *"→.:-,[]   "]
    for _ in range(500):
        text = " ".join("".join(rng.sample(pieces, 2)) for _ in range(4))
        assert stable_words(text) == tokens(text), text


def test_colours_folders_and_numbers_make_no_difference():
    one = signatures(
        "ok\n\x1b[31mKeyError\x1b[0m: 'rate' at /srv/app/tax.py:12 (0x7f3a) after 20ms\n1 failed"
    )
    assert one == signatures("KeyError: 'rate' at C:\\code\\tax.py:98 (0x11b0) after 3s") != []
