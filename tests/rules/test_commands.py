from gitmem.rules.commands import known_commands


def ran(*commands, code=0):
    return [{"shell": command, "output": "", "exit": code} for command in commands]


def known(rig):
    return known_commands(rig.store.catalog, rig.project.branch)


def test_the_latest_plain_commands_that_passed_are_known(rig):
    unfit = ran("pytest | tail -1", "pytest -k cart", "pytest tests/test_a.py", "make test; rm -r x", "ls")
    rig.say("Look.", steps=unfit + ran("npm test", code=1))
    assert known(rig) == []
    rig.say("Build.", steps=ran("npm run build", "npm test"))
    latest = rig.say(
        "Test.", steps=ran("uv run pytest -q --maxfail=1", "uv run pytest -q 2>&1", "cd api && cargo clippy")
    )
    assert known(rig) == [
        "Test: `uv run pytest -q`. Build: `npm run build`. Check: `cd api && cargo clippy`."
    ]
    rig.ok("revert", "--chat", latest.chat)
    assert known(rig) == ["Test: `npm test`. Build: `npm run build`."]
