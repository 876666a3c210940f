import platform

PNPM = "Use pnpm here, never npm."


def test_blame_follows_a_memory_across_machines(pair):
    laptop, desktop = pair
    editor = laptop.say(PNPM)
    (memory,) = laptop.json("list")
    laptop.ok("sync")
    desktop.remember("Dates are UTC.")
    desktop.ok("sync")
    desktop.ok("edit", memory["id"], "--text", "Install with pnpm.")
    desktop.remember("Install with bun.", "--supersedes", memory["id"])
    history = desktop.json("blame", memory["id"])["history"]
    assert [(event["action"], event["changes"][0]["change"]) for event in history] == [
        ("distill", "added"),
        ("edit", "changed"),
        ("remember", "retired"),
    ]
    shown = desktop.ok("blame", memory["id"][:6])
    for fact in (editor.chat, f"> {PNPM}", platform.node(), laptop.git(laptop.cwd, "rev-parse", "HEAD")[:8]):
        assert fact in shown


def test_memory_can_be_read_as_it_stood(machine, shop):
    first = machine.remember("Staging runs on port 8443.")
    then = machine.json("log")[0]["commit"]
    machine.ok("forget", first)
    machine.remember("Dates are UTC.")
    assert machine.texts("--at", then[:8]) == ["Staging runs on port 8443."]
    assert machine.texts("--at", "2001-01-01") == [] and machine.texts("--at", "HEAD") == ["Dates are UTC."]
    assert [hit["id"] for hit in machine.json("search", "staging port", "--at", then)] == [first]
    assert machine.json("search", "staging port") == [] and "8443" in machine.ok("context", "--at", then)
