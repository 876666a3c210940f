import base64
import random
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import secret_samples as samples
from gitmem.redact import MASK, Redactor

SECRET = samples.password(random.Random(5))
REPEATS = ["{}", "try {}.", "({})", "https://a.example/{}/b?c=d", "用{}登录", "a\\n{}\\nb", "x%3A{}", "`{}`"]


def taught(text: str) -> Redactor:
    redactor = Redactor("salt")
    redactor.learn(text)
    return redactor


def later(redactor: Redactor) -> Redactor:
    return Redactor("salt", redactor.fingerprints)


@pytest.mark.parametrize("template", REPEATS)
def test_a_repeat_is_masked_now_and_in_a_later_process(template: str) -> None:
    redactor = taught(f"the password is {SECRET}")
    assert redactor.scrub(template.format(SECRET)) == template.format(MASK)
    assert later(redactor).mask_known(template.format(SECRET)) == template.format(MASK)


def test_a_repeat_before_the_telling_is_masked() -> None:
    assert SECRET not in Redactor("salt").scrub(f"{SECRET} fails.\nDB_PASSWORD={SECRET}")


def test_fingerprints_are_salted_and_carried_on() -> None:
    redactor = taught(f"DB_PASSWORD={SECRET}")
    assert SECRET.lower() not in "".join(redactor.fingerprints)
    assert later(later(redactor)).fingerprints == redactor.fingerprints
    assert Redactor("other", redactor.fingerprints).mask_known(SECRET) == SECRET


def test_damaged_fingerprints_are_dropped() -> None:
    assert Redactor("salt", ["", "w.x", "nonsense"]).fingerprints == []


@pytest.mark.parametrize("word", ["postgres", "test", "changeme", "password", "development", "your-key-here"])
def test_an_ordinary_password_does_not_blank_the_word(word: str) -> None:
    assert taught(f"POSTGRES_PASSWORD={word}").scrub(f"we use {word} here") == f"we use {word} here"


def test_other_spellings_of_a_value() -> None:
    value = f"{SECRET}/@"
    assert taught(f"postgres://a:{quote(value, safe='')}@db/a").mask_known(value) == MASK
    assert taught(f'password="{value}"').mask_known(quote(value, safe="")) == MASK
    encoded = base64.b64encode(f"bob:{SECRET}".encode()).decode()
    assert taught(f"Authorization: Basic {encoded}").mask_known(SECRET) == MASK


def test_a_declared_address_in_any_letter_case() -> None:
    redactor = Redactor("salt")
    redactor.add("jo@example.com")
    redactor.add("")
    assert later(redactor).scrub("Author: Jo <Jo@Example.com>") == f"Author: Jo <{MASK}>"


def test_a_short_value_leaves_hashes_and_masks_alone() -> None:
    redactor = Redactor("salt")
    redactor.add("c1d4e5")
    redactor.add("secret")
    assert redactor.mask_known(f"3f2a9c1d4e5b6a {MASK}") == f"3f2a9c1d4e5b6a {MASK}"


def test_the_agent_repeats_a_private_block() -> None:
    redactor = taught(
        f"<private>We are buying Halvard Marine for 4,250,000, deal ZX-4471, pw {SECRET}</private>"
    )
    reply = f"We are noting Halvard Marine, ZX-4471 and 4,250,000 with {SECRET}."
    assert later(redactor).scrub(reply) == f"We are noting {MASK}, {MASK} and {MASK} with {MASK}."


def test_hundreds_of_values() -> None:
    rng = random.Random(6)
    secrets = [samples.chars(rng, "h", 32) for _ in range(300)]
    redactor = taught("\n".join(f"API_KEY={secret}" for secret in secrets))
    assert later(redactor).mask_known(" ".join(secrets)) == " ".join([MASK] * 300)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=10), st.text(), st.text())
def test_any_declared_value_is_found_from_its_fingerprint(middle: str, before: str, after: str) -> None:
    value = f"q{middle}q"
    redactor = Redactor("salt")
    redactor.add(value)
    assert value not in later(redactor).mask_known(before + value + after)
