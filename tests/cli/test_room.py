"""What `remember` and `pin` say of a memory's kind, and of the room that the rules have for it."""

import pytest

from gitmem.app import changes
from gitmem.memory.edits import likely_kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("No console.log in production code", "preference"),
        ("Write tests first", "preference"),
        ("Staging runs on port 8443.", "fact"),
        ("The importer does not read CSV.", "fact"),
    ],
)
def test_what_orders_or_forbids_is_filed_as_a_preference(text, kind):
    assert likely_kind(text) == kind


def test_a_long_rule_is_given_whole_and_what_it_crowds_out_is_named(rig):
    rig.store.configure("context_budget", 560)
    safety = (
        "Never run migrations against production "
        + "without a backup and a second pair of eyes, " * 9
        + "ever."
    )
    changes.remember(rig.app, rig.project, safety)
    long = "Format reports like this: " + " ".join(f"column{number}" for number in range(115))
    name = changes.remember(rig.app, rig.project, long, "fact").entry.id
    assert safety in rig.rules(rig.cwd)
    assert "Never run migrations" in rig.gitmem("pin", name, cwd=rig.cwd).stderr
    assert long in rig.rules(rig.cwd) and safety not in rig.rules(rig.cwd)
    assert (
        "Spell out" in rig.gitmem("remember", "Spell out " + "each abbreviation, " * 90, cwd=rig.cwd).stderr
    )
