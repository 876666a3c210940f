def test_stats_count_what_chats_were_given(machine, shop):
    assert "none yet" in machine.ok("stats")
    used = machine.remember("Money is integer cents.", "--kind", "decision")
    machine.say("Explain the cart page.")
    machine.say("Explain the login page.", cwd=machine.checkout("code/web"))
    unused = machine.remember("Dates are UTC.")
    found = machine.json("stats")
    assert (found["memories"]["decision"], found["chats_given"]) == (1, 1) and found["tokens_injected"] > 50
    assert [(item["id"], item["chats"]) for item in found["most_recalled"]] == [(used, 1)]
    assert [item["id"] for item in found["never_recalled"]] == [unused]
    assert found["chats_per_project"] == [["shop", 1], ["web", 1]] and "nothing waiting" in machine.ok(
        "stats"
    )
    assert machine.json("stats", "--all-projects")["chats_given"] == 2
