"""What `share` writes, refuses and proposes."""

import os
import socket
from pathlib import Path

import pytest

from gitmem import known_secrets
from gitmem.app import changes, erase, team, undo
from gitmem.errors import GitmemError
from gitmem.team.check import check
from gitmem.team.folder import FOLDER
from tests import checkouts
from tests.machines import made_up

PNPM = "Install packages with pnpm, not npm."
CENTS = "Money is stored as integer cents."
CART = "def total(lines):\n    return sum(line.price * line.count for line in lines)\n"


def proposed(me):
    return [(each.entry.text, each.is_update) for each in team.worth_sharing(me.app, me.project)]


def test_a_file_has_the_statement_and_nothing_of_the_chat_or_machine(me):
    checkouts.commit(me.cwd, "shop/cart.py", CART)
    me.git(me.cwd, "switch", "-c", "my-own-branch")
    chat = me.chat()
    chat.turn("Ugh, this again. From now on always use pnpm here, never npm.")
    me.settle()
    bound = me.note_down(
        f"`total` in {me.cwd}/shop/cart.py must not round.",
        kind="decision",
        files=[Path("shop/cart.py")],
        until="2099-01-31",
    )
    assert checkouts.status(me.cwd) == ""
    _, second = me.share(me.entry("pnpm"), bound)
    assert checkouts.status(me.cwd).count(f"?? {FOLDER}/") == 2 == len(checkouts.status(me.cwd).splitlines())
    written = (me.cwd / second.path).read_text()
    assert written.startswith(
        f"---\nkind: decision\ndate: {bound.said[:10]}\npaths:\n- shop/cart.py\nuntil: 2099-01-31\n"
    )
    assert "symbol: total" in written and written.endswith("\n\n`total` in ./shop/cart.py must not round.\n")
    everything = "".join([*me.team_files(), *me.team_files().values()])
    for private in ("Ugh", chat.chat, bound.id, "my-own-branch", str(me.folder), socket.gethostname()):
        assert private not in everything
    assert check(me.project.checkout).problems == [] and me.status.trusted
    assert me.given().count("must not round") == me.given().count("pnpm") == 1


def test_what_may_not_be_shared_writes_nothing_and_trusts_nothing(me):
    fine, everywhere = me.note_down(CENTS), me.note_down("No emoji in commits.", everywhere=True)
    with pytest.raises(GitmemError, match="global"):
        me.share(fine, everywhere)
    for text in (
        "I'm new to python.",
        "The app runs from /home/deploy/app.",
        f"The dumps are in {me.folder}/dumps.",
        "Port 5432 is taken on this machine.",
    ):
        with pytest.raises(team.NeedsConfirmation):
            me.share(fine, me.note_down(text))
    changes.forget(me.app, me.project, [fine.id])
    with pytest.raises(GitmemError, match="forgotten"):
        me.share(fine)
    assert checkouts.status(me.cwd) == "" and not me.status.trusted
    assert me.share(me.entry("dumps"), confirmed=True)[0].text == "The dumps are in ~/dumps."


def test_a_secret_that_turned_up_since_is_masked_and_ignored_paths_stay_out(me):
    password = made_up(14)
    checkouts.commit(me.cwd, ".gitignore", "local/\n")
    checkouts.put(me.cwd / "local/notes.py", CART)
    entry = me.note_down(
        f"The fixtures use {password} everywhere.", files=[Path("local/notes.py"), Path("local")]
    )
    known_secrets.scrub(me.home, f"DB_PASSWORD={password}")
    me.share(entry)
    ((name, written),) = me.team_files().items()
    assert "use [secret] everywhere" in written and "local" not in written
    assert password.lower() not in (name + written).lower()


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_nothing_is_written_through_a_link(me, tmp_path):
    (me.cwd / ".gitmem").symlink_to(tmp_path)
    with pytest.raises(GitmemError, match="not a plain folder"):
        me.share(me.note_down(CENTS))
    assert list(tmp_path.iterdir()) == []


def test_proposals_are_trusted_impersonal_and_new_with_this_branchs_first(me):
    me.git(me.cwd, "switch", "-c", "feature")
    me.note_down(CENTS)
    me.git(me.cwd, "switch", "main")
    for text in (PNPM, "I prefer short answers.", "Deploy on weekdays only."):
        me.note_down(text)
    me.note_down("No emoji in commits.", everywhere=True)
    me.git(me.cwd, "switch", "feature")
    assert proposed(me) == [(CENTS, False), ("Deploy on weekdays only.", False), (PNPM, False)]
    assert checkouts.status(me.cwd) == "" and not me.status.trusted
    me.type_file("deploys.md", "deploy on weekdays only")
    me.share(me.entry("pnpm"))
    assert proposed(me) == [(CENTS, False)]
    assert me.share(me.entry("Deploy on"))[0][1:3] == ("unchanged", f"{FOLDER}/deploys.md")
    assert len(me.team_files()) == 2


def test_a_later_change_is_offered_as_an_update_and_the_old_words_are_not_given(me):
    entry = me.note_down("Uploads may be 10 MB.")
    (first,) = me.share(entry)
    assert me.share(entry)[0].change == "unchanged"
    changes.edit(me.app, me.project, entry.id, "Uploads may be 25 MB.")
    assert proposed(me) == [("Uploads may be 25 MB.", True)] and me.status.updates == 1
    assert (
        "10 MB" not in me.given("How large may uploads be?") and "10 MB" in (me.cwd / first.path).read_text()
    )
    assert me.share(entry)[0][1:4] == ("updated", first.path, first.id) and proposed(me) == []

    successor = me.note_down("Uploads go straight to the bucket.", supersedes=[entry.id])
    assert proposed(me) == [(successor.text, True)] and "25 MB" not in me.given()
    (second,) = me.share(successor)
    (written,) = me.team_files().values()
    assert second.replaced == [first.path] and f"replaces:\n- {first.id}\n" in written
    assert me.share(successor)[0].change == "unchanged"


def test_an_update_is_offered_however_often_the_memory_was_replaced(me):
    (first,) = me.share(entry := me.note_down("Uploads may be 10 MB."))
    for text in ("Uploads go straight to the bucket.", "Attachments are links to the drive."):
        entry = me.note_down(text, supersedes=[entry.id])
    assert proposed(me) == [(entry.text, True)] and me.share(entry)[0].replaced == [first.path]


@pytest.mark.parametrize("how", ["forget", "revert", "purge"])
def test_what_its_author_takes_back_stays_away_and_they_are_told_of_the_file(me, how):
    me.note_down(PNPM)
    made = changes.remember(me.app, me.project, CENTS)
    (shared,) = me.share(made.entry)
    if how == "forget":
        changes.forget(me.app, me.project, [made.entry.id])
    elif how == "revert":
        undo.revert_commits(me.app, me.project, [made.commits[-1].commit.id])
    else:
        chosen = erase.Selection([made.entry.id], [], [], [], str(me.cwd))
        erase.erase_here(me.app, chosen, False, lambda preview: True, print)
    assert CENTS not in me.given(CENTS) and me.status.withdrawn == [shared.id]
    team.unshare(me.app, me.project, [shared.id])
    assert me.team_files() == {} and me.status.withdrawn == []


def test_one_memory_that_cannot_be_shared_stops_them_all(me):
    password = made_up(14)
    fine, bare = me.note_down(CENTS), me.note_down(password)
    known_secrets.scrub(me.home, f"DB_PASSWORD={password}")
    with pytest.raises(GitmemError, match="cannot be shared"):
        me.share(fine, bare)
    assert checkouts.status(me.cwd) == "" and not me.status.trusted


def test_a_colleagues_rewording_is_given_and_not_offered_to_be_overwritten(me):
    (shared,) = me.share(me.note_down(CENTS))
    file = me.cwd / shared.path
    file.write_text(
        file.read_text().replace(CENTS, "Invoices keep amounts in minor units, with the currency code.")
    )
    assert "minor units" in me.given() and CENTS in me.given()
    assert (CENTS, True) not in proposed(me)


def test_a_contradicted_team_file_goes_only_when_it_is_named(me):
    me.type_file("packages.md", PNPM)
    entry = me.note_down("Install packages with npm, not pnpm.")
    (shared,) = me.share(entry)
    theirs = me.theirs()[PNPM]
    assert shared.contradicts == [theirs.id] and len(me.team_files()) == 2
    assert me.share(entry, replaces=[theirs.id])[0].replaced == [theirs.path] and len(me.team_files()) == 1


def test_unshare_takes_either_id_and_leaves_the_users_memory(me):
    one, other = me.note_down(CENTS), me.note_down(PNPM)
    shared = me.share(one, other)
    team.unshare(me.app, me.project, [one.id[:8], shared[1].id[:8]])
    assert not (me.cwd / ".gitmem").exists() and me.texts() == [PNPM, CENTS]
    with pytest.raises(GitmemError, match="No team file"):
        team.unshare(me.app, me.project, [one.id])
