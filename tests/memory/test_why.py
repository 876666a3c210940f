from tests.mcp_client import connected

CART = """class Cart:
    def total(self):
        return sum(self.cents)

    def empty(self):
        self.cents = []
"""
ROUNDING = "We decided to round only the total, because rounding each line loses cents."


def test_why_follows_a_file_and_its_symbols_through_a_rename(machine, shop):
    (shop / "src").mkdir()
    (shop / "src" / "cart.py").write_text(CART)
    passing = {"shell": "pytest", "output": "3 passed", "exit": 0}
    editor = machine.say(ROUNDING, steps=[{"edit": "src/cart.py", "new": "return sum(self.cents)"}, passing])
    other = machine.say("Add a way to clear it.", steps=[{"edit": "src/cart.py", "new": "self.cents = []"}])
    machine.remember("Dates are UTC.")
    machine.git(shop, "add", "src")
    machine.git(shop, "commit", "-m", "Add the cart")
    machine.git(shop, "mv", "src/cart.py", "src/basket.py")
    machine.git(shop, "commit", "-m", "Rename it")

    whole = machine.json("why", "basket.py", cwd=shop / "src")
    assert [work["chat"] for work in whole["chats"]] == [other.chat, editor.chat]
    assert [memory["kind"] for memory in whole["memories"]] == ["decision"]
    assert machine.json("why", "src")["chats"] == whole["chats"]
    assert "tests passed" in machine.ok("why", "src/basket.py:total")
    assert "round" not in machine.ok("why", "src/basket.py:Cart.empty")
    assert "No memory" in machine.ok("why", "other.py") and "not in shop" in machine.fails("why", "../x.py")
    with connected(machine, [shop]) as agent:
        assert "round only the total" in agent.ok("why", path=str(shop / "src" / "basket.py"), symbol="Cart")
    machine.ok("forget", whole["memories"][0]["id"])
    assert "round" not in machine.ok("why", "src/basket.py")


def test_why_fetches_nothing_into_a_partial_clone(machine, shop):
    machine.git(shop, "config", "uploadpack.allowFilter", "true")
    for name, content in [
        ("first.py", CART),
        ("cart.py", CART + "# Edited.\n"),
        ("basket.py", CART + "# Edited.\n"),
    ]:
        for old in shop.glob("*.py"):
            old.unlink()
        (shop / name).write_text(content)
        machine.git(shop, "add", "--all")
        machine.git(shop, "commit", "-m", f"Call it {name}")
    machine.git(shop, "config", "--global", "protocol.file.allow", "always")
    clone = shop.parent / "partial"
    machine.git(shop, "clone", "--filter=blob:none", shop.as_uri(), clone)
    machine.cwd = clone
    editor = machine.say(ROUNDING, steps=[{"edit": "cart.py", "new": "return sum(self.cents)"}])
    packs = sorted((clone / ".git" / "objects" / "pack").iterdir())
    assert [work["chat"] for work in machine.json("why", "basket.py")["chats"]] == [editor.chat]
    assert sorted((clone / ".git" / "objects" / "pack").iterdir()) == packs
