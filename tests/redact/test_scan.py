import base64
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import secret_samples as samples
from gitmem.redact import MASK, Redactor, redact

PLANTED = [case for seed in range(3) for case in samples.planted(seed)]
INNOCENT = samples.lines(samples.INNOCENT)
SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=300)

fragments = st.sampled_from(
    [
        *samples.CUES.split(),
        *[
            "<private>",
            "</private>",
            MASK,
            "[private]",
            " ",
            " ",
            "\n",
            "密码是",
            "İ",
            "\ud800",
            "${",
            "}",
            "(",
        ],
        *(text for _, text, _ in PLANTED[:150:5]),
        *(secret for _, _, secret in PLANTED[:150:10]),
        *samples.private_key(random.Random(0))[::4],
    ]
)
jumbles = st.builds(
    str.join, st.sampled_from(["", " "]), st.lists(fragments | st.text(max_size=3), max_size=12)
)


@pytest.mark.parametrize("group", sorted({group for group, _, _ in PLANTED}))
def test_planted_secrets_are_gone(group: str) -> None:
    assert [
        text for name, text, secret in PLANTED if name == group and samples.leaks(secret, redact(text))
    ] == []


def test_secrets_are_gone_from_the_middle_of_a_long_text() -> None:
    filler = "Nothing to see on this line.\n" * 100
    cases = list(samples.planted(4))[::3]
    result = redact(filler.join(f"{text}\n" for _, text, _ in cases))
    assert [text for _, text, secret in cases if samples.leaks(secret, result)] == []
    assert result.count(filler) == len(cases) - 1


@pytest.mark.parametrize("text", INNOCENT)
def test_what_is_no_secret_survives(text: str) -> None:
    assert redact(text) == text


@pytest.mark.parametrize(
    "template",
    [
        "postgres://app:{}@db.example.com/app",
        'connect(password="{}", port=5432)',
        "Server=db;Password={};Encrypt=true",
        "The password is {}. Then restart.",
        "密码是{}，请连接",
        "mysql -p{} app",
    ],
)
def test_only_the_value_goes(template: str) -> None:
    assert redact(template.format(samples.password(random.Random(1)))) == template.format(MASK)


@pytest.mark.parametrize("sign", "@/:#?%&!$*+=")
def test_a_url_password_may_hold_any_sign(sign: str) -> None:
    assert redact(f"amqp://app:Otter{sign}Maple7@mq/a") == f"amqp://app:{MASK}@mq/a"


@pytest.mark.parametrize("template", ["the passphrase is {}.", "password: {}", 'PASSWORD="{}"'])
def test_a_passphrase_goes_whole(template: str) -> None:
    assert redact(template.format(" ".join(["otter", "maple", "gravel", "tundra"]))) == template.format(MASK)


@pytest.mark.parametrize("part", [slice(None), slice(4), slice(3, None), slice(2, 5)], ids=str)
@pytest.mark.parametrize(
    "joint", ["\n", "\r\n", "\\n", "\\\\n", " ", "\n> ", "\n+", '\\n" +\n  "', "\n   12|"]
)
def test_private_key_bodies(part: slice, joint: str) -> None:
    key = samples.private_key(random.Random(2))[part]
    result = redact(f"Look:\n{joint.join(key)}\n\nWhy does it fail?")
    assert not any(samples.leaks(line, result) for line in key if "KEY" not in line)
    assert result.startswith("Look:")
    assert result.endswith("Why does it fail?")


def test_talk_of_a_key_header_loses_nothing() -> None:
    text = f"The file starts with {samples.private_key(random.Random(0))[0]} and has no passphrase."
    assert redact(text) == text


def test_basic_authentication_in_escaped_json() -> None:
    encoded = base64.b64encode(f"bob:{samples.password(random.Random(3))}".encode()).decode()
    assert not samples.leaks(encoded, redact(json.dumps(json.dumps({"Authorization": f"Basic {encoded}"}))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b</private> c", "a [private] c"),
        ("a <PRIVATE>b\nb</Private> c", "a [private] c"),
        ("a <private>b <private>c</private> d</private> e", "a [private] e"),
        ("a <private>b\n\nc", "a [private]"),
        ("a </private> b", "a </private> b"),
        ("<private>a</private> b <private>c</private>", "[private] b [private]"),
    ],
)
def test_private_blocks(text: str, expected: str) -> None:
    assert redact(text) == expected


@SEEDED
@given(jumbles)
def test_redacting_twice_changes_nothing(text: str) -> None:
    once = redact(text)
    assert redact(once) == once


@SEEDED
@given(jumbles)
def test_scrubbed_text_needs_no_more_redaction(text: str) -> None:
    scrubbed = Redactor("salt").scrub(text)
    assert redact(scrubbed) == scrubbed


@SEEDED
@given(st.sampled_from(INNOCENT), st.sampled_from(PLANTED), st.sampled_from(INNOCENT))
def test_neighbouring_lines_hide_no_secret(before: str, case: tuple[str, str, str], after: str) -> None:
    assert not samples.leaks(case[2], redact(f"{before}\n{case[1]}\n{after}"))


@SEEDED
@given(st.binary(min_size=20, max_size=20), st.uuids())
def test_hashes_and_uuids_survive(digest: bytes, uuid: object) -> None:
    text = f"Fixed the token check in {digest.hex()}, see src/Auth/{uuid}/{digest.hex()}.json and {uuid}."
    assert redact(text) == text
