"""Card numbers, IBANs and national ID numbers. Each is made here, with check digits that are right or wrong."""

import random

import pytest

from benchmarks.secret_samples import chars
from gitmem.redact import MASK, Redactor, redact

SEEDS = range(20)


def card(seed, prefix, length, error=0):
    body = prefix + chars(random.Random(seed), "d", length - len(prefix) - 1)
    total = sum(sum(map(int, str(int(digit) * (2 - at % 2)))) for at, digit in enumerate(body[::-1]))
    return body + str((error - total) % 10)


def iban(seed, country, length, error=0):
    body = chars(random.Random(seed), "d", length - 4)
    check = 98 - int(body + "".join(str(int(letter, 36)) for letter in country) + "00") % 97
    return f"{country}{check + error:02}{body}"


def grouped(number, gap):
    return gap.join(number[at : at + 4] for at in range(0, len(number), 4))


@pytest.mark.parametrize("gap", ["", " ", "-"])
@pytest.mark.parametrize("prefix", ["4", "51", "6011"])
def test_a_card_number_is_known_by_its_check_digit(prefix, gap):
    for seed in SEEDS:
        assert redact(f"Refund {grouped(card(seed, prefix, 16), gap)}, please") == f"Refund {MASK}, please"
        wrong = f"Refund {grouped(card(seed, prefix, 16, error=1), gap)}, please"
        assert redact(wrong) == wrong


@pytest.mark.parametrize("template", ["trace_id={}", "0.{}", "/orders/{}"])
def test_a_number_that_is_something_else_survives(template):
    text = template.format(card(0, "4", 16))
    assert redact(text) == text


def test_a_published_test_card_survives():
    text = f"Always pay with the test card {grouped('42' * 8, ' ')}."
    assert redact(text) == text


@pytest.mark.parametrize("gap", ["", " "])
@pytest.mark.parametrize(("country", "length"), [("DE", 22), ("NO", 15), ("ES", 24), ("FR", 27)])
def test_an_iban_is_known_by_its_check_digits(country, length, gap):
    for seed in SEEDS:
        assert redact(f"Pay {grouped(iban(seed, country, length), gap)} today") == f"Pay {MASK} today"
    wrong = f"Pay {grouped(iban(0, country, length, error=1), gap)} today"
    assert redact(wrong) == wrong


@pytest.mark.parametrize(
    ("template", "shape"),
    [
        ("SSN {} is on file", "###-##-####"),
        ("name,ssn\njo,{}", "###-##-####"),
        ("my national insurance number is {}", "QQ ## ## ## C"),
        ("passport no. {}, thanks", "X#######"),
        ('"nationalId": "{}"', "########-####"),
        ("身份证号是{}，请查询", "#" * 18),
        ("cvv: {}", "###"),
        ("my PIN is {}", "####"),
    ],
)
def test_a_number_is_known_by_its_name(template, shape):
    rng = random.Random(1)
    number = "".join(chars(rng, "d", 1) if sign == "#" else sign for sign in shape)
    assert redact(template.format(number)) == template.format(MASK)
    assert number in redact(f"order {number}")


def test_a_card_is_known_again_without_its_spaces():
    redactor, number = Redactor("salt"), card(3, "4", 16)
    redactor.learn(grouped(number, " "))
    assert redactor.scrub(f"/orders/{number}") == f"/orders/{MASK}"
