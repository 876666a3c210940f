"""Team memory through real commands on two machines, the MCP server and the viewer's API."""

from gitmem.team.folder import FOLDER
from tests.checkouts import put
from tests.mcp_client import connected
from tests.viewer.conftest import Served

PNPM = "Install packages with pnpm, not npm."
ZEBRA = "Refunds go through the zebra ledger."


def test_trust_and_muting_hold_on_all_the_users_machines(pair):
    laptop, desktop = pair

    def sync(*machines):
        for machine in machines:
            machine.ok("sync")

    for machine in pair:
        put(machine.cwd / FOLDER / "pnpm.md", PNPM)
        put(machine.cwd / FOLDER / "zebra.md", ZEBRA)
    assert desktop.json("status")["team"]["waiting"] == 2
    laptop.ok("team", "trust")
    name = next(memory["id"] for memory in laptop.json("list") if memory["text"] == ZEBRA)
    laptop.ok("forget", name)
    sync(laptop, desktop)
    assert desktop.texts() == [PNPM]
    desktop.ok("team", "unmute", name)
    sync(desktop, laptop)
    assert ZEBRA in laptop.rules(laptop.cwd)
    laptop.ok("team", "untrust")
    sync(laptop, desktop)
    assert desktop.texts() == [] and "pnpm" not in desktop.rules(desktop.cwd)


def test_the_agents_tools_read_team_memory_and_never_write_to_the_checkout(machine, shop):
    file = put(shop / FOLDER / "zebra.md", f"---\npaths: refunds.py\n---\n{ZEBRA}")
    with connected(machine, roots=[shop]) as agent:
        assert agent.found("zebra") == [] and not any("share" in tool for tool in agent.tools())
        machine.ok("team", "trust")
        (hit,) = agent.found("zebra")
        told = agent.ok("get", ids=[hit["id"]])
        assert ZEBRA in told and "the team's" in told and "Files: refunds.py" in told
        assert ZEBRA in agent.ok("why", path="refunds.py")
        assert "nothing was saved" in agent.ok("remember", text=ZEBRA)
        assert "Muted" in agent.ok("forget", id=hit["id"]) and agent.found("zebra") == []
    assert ZEBRA in file.read_text() and machine.texts() == []


def test_the_viewer_lists_shows_and_mutes_it(me):
    me.type_file("zebra.md", ZEBRA)
    me.trust()
    served = Served(me, me.project)
    try:
        (memory,) = served.api("memories")["memories"]
        assert (memory["text"], memory["scope"], memory["in_rules"]) == (ZEBRA, "team", True)
        assert ZEBRA in served.html("memory", id=memory["id"]) and "ledger" in served.html(
            "search", q="zebra"
        )
        commit = served.do("forget", id=memory["id"])
        assert served.api("memories")["memories"] == []
        served.do("revert", id=commit)
        assert len(served.api("memories")["memories"]) == 1
    finally:
        served.stop()
