"""What holds for every editor in the registry."""

import json
import subprocess
import sys

import pytest

from gitmem.editors import launch, registry

CURSORS = {"cursor_version": "2", "conversation_id": "c", "prompt": "Hi", "workspace_roots": ["/code/shop"]}


@pytest.mark.parametrize("name", registry.EDITORS)
def test_each_event_in_an_editors_manifest_gets_a_command_that_is_recognised(name, tmp_path):
    commands = registry.EDITORS[name].installer.hook_commands(tmp_path)
    assert list(commands) == list(launch.manifest(name)) and all(map(launch.is_ours, commands.values()))


@pytest.mark.parametrize("name", registry.EDITORS)
@pytest.mark.parametrize("data", [b"", b"[1]", b'{"prompt": "cut', b"[" * 100_000], ids=len)
def test_bad_input_still_gets_a_reply(name, data):
    payload = registry.hook_payload(name, data)
    assert not payload.answered_chat and json.loads(payload.reply("")) in ({}, {"continue": True})
    assert registry.with_circumstances(name, data) == data


def test_cursors_payload_in_another_editors_hook_is_captured_but_not_answered():
    data = json.dumps(CURSORS).encode()
    own, relayed = registry.hook_payload("cursor", data), registry.hook_payload("claude", data)
    assert (own.answered_chat, relayed.answered_chat, relayed.reply("")) == ("c", "", b"{}")
    first, second = own.event("beforeSubmitPrompt"), relayed.event("beforeSubmitPrompt")
    assert (second.host, second.identity, second.activity.prompt) == ("cursor", first.identity, "Hi")


def test_a_turn_loads_no_installer_and_no_packer_that_the_workspace_lacks(tmp_path):
    (tmp_path / "package.json").write_text("{}")
    code = (
        "import pathlib, sys; from gitmem.editors import registry, rules_file;"
        "registry.read_payload('claude', b'{}').event('stop'); registry.DEFAULT.transcripts;"
        "rules_file.text_for(pathlib.Path(sys.argv[1]), ''); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    parts = {part for name in loaded if name.startswith("gitmem.editors") for part in name.split(".")}
    assert "npm" in parts and not parts & {"install", "settings", "launch", "docker", "python", "database"}
