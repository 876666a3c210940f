def names(machine):
    return sorted(project["name"] for project in machine.json("projects"))


def test_projects_are_renamed_and_linked_on_every_machine(pair):
    laptop, desktop = pair
    old = laptop.checkout("code/legacy", "git@example.com:acme/legacy.git")
    laptop.remember("Money is integer cents.")
    laptop.remember("Dates are UTC.", cwd=old)
    laptop.ok("projects", "rename", "storefront")
    assert names(laptop) == ["legacy", "storefront"] and "on storefront" in laptop.rules(laptop.cwd)
    laptop.ok("privacy", "local", cwd=old)
    assert "same place" in laptop.fails("projects", "link", "storefront", cwd=old)
    laptop.ok("privacy", "synced", cwd=old)
    laptop.ok("projects", "link", "storefront", cwd=old)
    laptop.ok("sync")
    desktop.ok("sync")
    assert names(desktop) == ["storefront"] and "2 memories" in desktop.ok("projects")
    assert desktop.texts() == laptop.texts(cwd=old) == ["Dates are UTC.", "Money is integer cents."]
