import os
import subprocess
import sys

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail, null

from gitmem import config, secrets_store
from gitmem.errors import GitmemError
from tests.machines import made_up
from tests.stand_ins import Raw, Terminal

KEY = made_up(30).lower()
needs_terminal = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


@pytest.mark.slow_variants
@pytest.mark.parametrize("way", ["argument", "pipe", "environment", "by hand"])
def test_the_key_is_used_and_never_shown(rig, ask, endpoint, way):
    shown = ""
    if way == "argument":
        shown = rig.ok("config", "set", "ai.api_key", KEY)
    elif way == "pipe":
        command = [sys.executable, "-m", "gitmem", "config", "set", "ai.api_key"]
        subprocess.run(command, input=f"{KEY}\n".encode(), env=rig.environment, check=True)
    elif way == "environment":
        rig.environment["GITMEM_AI_API_KEY"] = KEY
    else:
        rig.home.config.write_text(f'{rig.home.config.read_text()}api_key = "{KEY}"\n')
    endpoint.reply = Raw(401, f"Bad key {KEY}".encode())
    rig.chat().turn("Rename the cart.")
    done = rig.gitmem("distill", cwd=rig.cwd)
    assert (done.returncode, "refused the key" in done.stderr) == (0, True)
    assert endpoint.heard[0].authorization == f"Bearer {KEY}"
    assert KEY not in shown + done.stdout + done.stderr + rig.ok("config") + rig.ok("status", "--json")
    assert rig.every_byte().count(KEY.encode()) == (way != "environment")
    assert (KEY in rig.home.config.read_text()) == (way == "by hand")

    rig.ok("config", "unset", "ai.api_key")
    assert KEY.encode() not in rig.every_byte()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("ai.api_key", f"{KEY} x"),
        ("ai.base_url", f"https://me:{KEY}@example.com/v1"),
        ("ai.base_url", KEY),
        ("ai.base_url", "http://[::1"),
        ("ai.agent", KEY),
        ("ai.model", "--yolo"),
        ("ai.enabled", "perhaps"),
    ],
)
def test_a_bad_value_is_refused_without_being_repeated(key, value):
    with pytest.raises(GitmemError, match=f"{key} must be") as refusal:
        config.checked(key, value)
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    "written", ["ai.model = 'a'", "'ai.model' = 'a'", "[AI]\nmodel = 'a'", "ai = {model = 'a'}"]
)
def test_a_setting_is_changed_however_it_was_written(rig, written):
    rig.home.config.write_text(f"{written}\n")
    for key, value in {"ai.model": "b", "ai.pause": 5, "context_budget": 900}.items():
        config.save(rig.home, key, value)
    loaded = config.load(rig.home)
    assert (loaded.ai_model, loaded.ai_pause, loaded.context_budget) == ("b", 5, 900)


class Remembering(KeyringBackend):
    priority = 0

    def __init__(self):
        self.held = {}

    def set_password(self, service, username, password):
        self.held[service, username] = password

    def get_password(self, service, username):
        return self.held.get((service, username))

    def delete_password(self, service, username):
        del self.held[service, username]


@pytest.mark.parametrize(
    ("backend", "place"), [(Remembering, "keyring"), (fail.Keyring, "file"), (null.Keyring, "file")]
)
def test_a_key_goes_to_the_keyring_or_else_to_an_owner_only_file(rig, monkeypatch, backend, place):
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend())
    assert secrets_store.save(rig.home, "name", KEY) == secrets_store.location(rig.home, "name") == place
    assert secrets_store.load(rig.home, "name") == KEY
    assert (KEY.encode() in rig.every_byte()) == (place == "file")
    assert os.name == "nt" or not any(p.stat().st_mode & 0o077 for p in (rig.home.path / "secrets").iterdir())
    secrets_store.delete(rig.home, "name")
    assert secrets_store.load(rig.home, "name") is None


def test_a_locked_keyring_is_an_error_and_not_a_missing_key(rig, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", Remembering())
    secrets_store.save(rig.home, "name", KEY)
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    with pytest.raises(GitmemError, match="Unlock the keyring"):
        secrets_store.load(rig.home, "name")


@needs_terminal
def test_init_offers_a_model_once(new_machine, endpoint):
    machine = new_machine("laptop")
    with Terminal(machine, "init") as terminal:
        terminal.type("[none]: ", "clod\n")
        terminal.type("[none]: ", f"{endpoint.url} stand-in\n")
        assert terminal.finish() == 0
    assert "will be sent to stand-in at 127.0.0.1" in terminal.screen
    with Terminal(machine, "init") as terminal:
        assert terminal.finish() == 0
    assert config.load(machine.home).ai_enabled


@needs_terminal
def test_the_offer_is_declined_with_enter(new_machine):
    machine = new_machine("laptop")
    with Terminal(machine, "init") as terminal:
        terminal.type("[none]: ", "\n")
        assert terminal.finish() == 0
    assert machine.json("status")["model"] is None


def test_a_bad_choice_sets_nothing_up(new_machine, endpoint):
    machine = new_machine("laptop")
    assert "needs a model's name" in machine.fails("init", "--ai", endpoint.url)
    assert not machine.home.path.exists()
