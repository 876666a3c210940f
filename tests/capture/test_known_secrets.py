"""What one chat shows to be secret stays secret in the others, and ordinary words stay readable."""

import random

import pytest

from benchmarks import secret_samples as samples
from gitmem import known_secrets
from gitmem.app.purge import PurgeRequest, purge
from gitmem.ledger import Ledger
from gitmem.redact import MASK, Redactor
from gitmem.redact.registry import EVERYWHERE, Registry
from gitmem.sync.purge import verification
from tests.machines import made_up
from tests.redact.test_redactor import REPEATS

VALUE, OTHER = (f"Maple{made_up(6, seed=seed)}7x" for seed in (1, 2))


def prompts(rig, editor):
    return [turn.prompt for turn in rig.note(editor.chat).turns]


def go_on(rig, editor, *turn):
    editor.turn(*turn)
    rig.settle()


def is_warned(rig):
    return bool(known_secrets.warnings(rig.home))


def test_a_secret_is_masked_in_later_chats_and_commands(rig):
    rig.say(f"DB_PASSWORD={VALUE}")
    assert prompts(rig, rig.say(f"{VALUE} does not work")) == [f"{MASK} does not work"]
    assert known_secrets.scrub(rig.home, f"Try {VALUE} first") == f"Try {MASK} first"
    assert VALUE.lower().encode() not in rig.every_byte().lower() and not is_warned(rig)


@pytest.mark.parametrize("word", ["postgres", "admin", "marmalade", "admin123", "shop-dev-1"])
def test_a_weak_password_leaves_the_word_in_other_chats(rig, word):
    assert prompts(rig, rig.say(f"DB_PASSWORD={word}")) == [f"DB_PASSWORD={MASK}"]
    assert prompts(rig, rig.say(f"Rename {word} today")) == [f"Rename {word} today"]


def test_a_password_that_is_also_the_users_name_leaves_the_rule(rig):
    editor = rig.say("Always deploy shopfront by hand.")
    go_on(rig, editor, "DB_USER=shopfront\nDB_PASSWORD=shopfront")
    assert prompts(rig, editor)[0] == "Always deploy shopfront by hand." and not is_warned(rig)


def test_the_fingerprints_in_a_ledger_are_honoured(rig):
    editor = rig.say("Hello there.")
    ledger = Ledger.load(rig.home, editor.chat)
    earlier = Redactor(ledger.salt)
    earlier.add(VALUE)
    ledger.secrets = earlier.fingerprints
    ledger.save(rig.home, editor.chat)
    go_on(rig, editor, f"Try {VALUE}")
    assert prompts(rig, editor)[1] == f"Try {MASK}"


@pytest.mark.parametrize("at_once", [False, True])
def test_a_password_given_as_an_answer(rig, at_once):
    editor = rig.chat()
    editor.turn("Connect to staging.", "What is the database password?")
    if not at_once:
        rig.settle()
    go_on(rig, editor, VALUE, f"Connected with {VALUE}.")
    assert prompts(rig, editor)[1] == MASK and VALUE.encode() not in rig.every_byte()


@pytest.mark.parametrize(
    ("question", "answer", "stored"),
    [
        ("What is the password?", "walrus", MASK),
        ("The server wants a password. Can you give it to me?", f"it's {VALUE}", f"it's {MASK}"),
        ("Please paste the passphrase:", f"sure, use {VALUE} for now", f"sure, use {MASK} for now"),
        ("Vad är lösenordet?", VALUE, MASK),
        ("I need the API token.", VALUE, MASK),
        ("What's your PIN?", "4821", MASK),
        ("sudo is asking for a password.", VALUE, MASK),
        ("What is the password?", "skip", None),
        ("I fixed the password bug. Please review it.", "LGTM", None),
        ("What is the password?", "It is in the vault under prod-db-2.", None),
        ("Which password hash should I use?", "yescrypt", None),
        ("Where is the password stored?", "Doppler", None),
        ("I added the password form. Which branch next?", "release-2024b", None),
    ],
)
def test_only_an_answer_that_gives_the_secret_is_masked(question, answer, stored):
    redactor = Redactor("salt")
    redactor.learn_answer(question, answer)
    assert redactor.scrub(answer) == (stored or answer)


def test_reading_an_env_file_costs_only_its_secrets(rig):
    unnamed = samples.chars(random.Random(0), "h", 32)
    harmless = "shopfront eu-west-1 staging.shop.example.test acme-assets-2024 gpt-4o-mini ops@example.test"
    env = "".join(f"SETTING_{at}={value}\n" for at, value in enumerate(harmless.split()))
    env += f"ACME={unnamed}\nDATABASE_URL=postgres://app:{VALUE}@db/app\n"
    editor = rig.say(f"Always use {harmless}.")
    go_on(
        rig,
        editor,
        "Look.",
        f"It has {harmless} {unnamed} {VALUE}",
        [{"shell": "cat .env", "output": env, "exit": 0}],
    )
    assert rig.note(editor.chat).turns[1].steps[-1].text == f"It has {harmless} {MASK} {MASK}"
    assert harmless in rig.rules(rig.cwd) and not is_warned(rig)


def test_an_ignored_file_is_masked_in_the_agents_words_and_not_in_the_users(rig):
    (rig.cwd / ".gitmemignore").write_text("clients/\n")
    editor = rig.say("Always bill ZX-4471 monthly.")
    go_on(
        rig,
        editor,
        "Look.",
        "Done.",
        [{"shell": "cat clients/a.csv", "output": "ZX-4471\nZX-9902", "exit": 0}],
    )
    go_on(rig, editor, "And ZX-4471?", "It comes before ZX-9902.")
    assert prompts(rig, editor)[::2] == ["Always bill ZX-4471 monthly.", "And ZX-4471?"]
    assert b"ZX-9902" not in rig.every_byte()


@pytest.mark.parametrize("same_chat", [True, False])
def test_the_warning_stands_until_every_late_secret_is_purged(rig, same_chat):
    editor = rig.say(f"The labels are {VALUE} and {OTHER}.")
    rig.say("Lunch is at noon.")
    go_on(rig, editor if same_chat else rig.chat(), f"A_PASSWORD={VALUE}")
    rig.say(f"Ship {OTHER} now.")
    rig.say(f"B_PASSWORD={OTHER}")
    assert is_warned(rig) and {secret.value for secret in verification.secrets(rig.store)} == {VALUE, OTHER}
    for text, stands in (("Lunch is at noon", True), (VALUE, True), (OTHER, False)):
        purge(rig.app, PurgeRequest(texts=(text,)))
        assert is_warned(rig) == stands == bool(verification.secrets(rig.store))


def test_the_purge_that_the_warning_names_ends_it(machine, shop):
    editor = machine.say(f"Always connect with {VALUE} on staging.")
    editor.turn(f"DB_PASSWORD={VALUE}")
    machine.settle()
    assert "`gitmem purge --finding all`" in machine.json("status")["problems"][0]
    machine.ok("purge", "--finding", "all", "--yes")
    assert machine.json("status")["problems"] == []
    assert VALUE.lower().encode() not in machine.every_byte().lower()


def test_damaged_fingerprints_do_not_stop_capture(rig):
    editor = rig.say(f"DB_PASSWORD={VALUE}")
    (rig.home.state / "secrets.db").write_bytes(b"not a database" * 100)
    go_on(rig, editor, f"Try {VALUE}")
    assert prompts(rig, editor)[1] == f"Try {MASK}"


def test_the_registry_finds_each_of_many_values_wherever_it_stands(tmp_path):
    rng, registry = random.Random(4), Registry(tmp_path / "secrets.db")
    secrets = [samples.password(rng) for _ in range(300)]
    registry.add((secret, EVERYWHERE) for secret in secrets)
    redactor = Redactor("salt", registry=Registry(tmp_path / "secrets.db"))
    for secret, template in zip(secrets, REPEATS * 40, strict=False):
        assert redactor.mask_known(template.format(secret)) == template.format(MASK)
