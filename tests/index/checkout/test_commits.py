"""Which commit messages are indexed, as history moves."""

import shutil

from benchmarks.repository import add_commits
from gitmem.index.checkout import commits, scan
from gitmem.memory import browse

LEASE = "Shorten the lease\n\nA hung transcoder kept its job for hours, because the lease never expired."
FONTS = "Embed fonts whole\n\nThe tax portal turns down every invoice that holds a subset of a font."


def test_only_messages_that_give_a_reason(code):
    code.commit("Fix typo")
    code.commit("Tidy\n\n- rename the cart module and all of its tests\n- move the helpers into one file")
    code.commit(
        "Tidy\n\nSigned-off-by: One Two Three <one@example.com>\nCo-authored-by: Four <four@example.com>"
    )
    code.commit(
        "Bump left-pad from 1 to 2\n\nThe release notes of this version are long and say a great deal."
    )
    reasoned = {code.commit(LEASE), code.commit(FONTS), code.commit("Pin numpy because 3.0 breaks the build")}
    assert code.cited() == reasoned


def test_files_are_noted_and_a_commit_of_private_files_is_left_out(code):
    lease, fonts = code.commit(LEASE, {"jobs/lease.py": "1"}), code.commit(FONTS, {"legal/fonts.py": "1"})
    assert code.cited() == {lease, fonts}
    assert [hit.turn for hit in browse.around(code.index, browse.item(code.index, lease[7:14]), 1, 1)] in (
        [lease, fonts],
        [fonts, lease],
    )
    code.write({".cursorignore": "legal/"})
    assert code.cited() == {lease}
    assert code.index.use(lambda db: db.execute("SELECT paths FROM items").fetchall()) == [("jobs/lease.py",)]


def test_an_amended_commit_and_another_branch_drop_out(code):
    code.git("switch", "-c", "feature")
    first = code.commit(LEASE)
    assert code.cited() == {first}
    code.git("commit", "--amend", "--allow-empty", "-m", FONTS)
    assert ["tax portal" in hit.text for hit in code.found()] == [True]
    code.git("switch", "main")
    assert code.cited() == set()


def test_a_reverted_commit_returns_when_the_revert_is_reverted(code):
    lease = code.commit(LEASE, {"lease.py": "1"})
    code.git("revert", "--no-edit", "HEAD")
    assert code.cited() == set()
    code.git("revert", "--no-edit", "HEAD")
    assert code.cited() == {lease}


def test_reverts_of_a_merge_and_of_a_squashed_commit(code):
    code.git("switch", "-c", "feature")
    code.commit(LEASE, {"lease.py": "1"})
    code.git("switch", "main")
    code.git("merge", "--no-ff", "--no-edit", "feature")
    code.git("revert", "--no-edit", "-m", "1", "HEAD")
    code.commit(FONTS.replace("whole", "whole (#4)"))
    revert = code.commit(
        'Revert "Embed fonts whole (#4)" (#5)\n\nBecause the invoices grew too large to send.'
    )
    assert code.cited() == {revert}


def test_the_newest_are_kept(code, monkeypatch):
    monkeypatch.setattr(commits, "MOST_KEPT", 2)
    add_commits(code.folder, [f"Step {at}, because it must" for at in range(5)])
    assert [hit.text.split()[3] for hit in code.found()] == ["4,", "3,"]


def test_each_worktree_has_its_own_and_shares_the_rest(code, code_at, rig):
    shared = code.commit(FONTS, {"README.md": "# One\nSame.\n# Two\nOld."})
    code.git("worktree", "add", "-b", "feature", rig.folder / "other")
    other = code_at(rig.folder / "other")
    own = other.commit(LEASE, {"README.md": "# One\nSame.\n# Three\nNew."})
    assert code.cited() == {shared, "README.md#one", "README.md#two"}
    assert other.cited() == {shared, own, "README.md#one", "README.md#three"}
    assert len(other.found()) == 4 and other.found("transcoder") and not code.found("transcoder")
    prompt = "A hung transcoder keeps its lease"
    assert own in other.recalled(prompt) and code.recalled(prompt) == ""
    shutil.rmtree(other.folder)
    assert len(code.found()) == code.index.use(
        lambda db: db.execute("SELECT count(*) FROM items").fetchone()[0]
    )


def test_another_repository_in_the_same_folder_is_not_mixed_in(code):
    code.commit(FONTS)
    assert code.cited()
    code.folder.rename(code.folder.with_name("old"))
    code.rig.checkout("code/shop", "git@example.com:other/thing.git")
    code.commit(LEASE)
    assert code.cited() == set()


def test_an_unchanged_checkout_is_not_read_again(code, monkeypatch):
    code.commit(LEASE, {"README.md": "Words."})
    before = code.cited()
    monkeypatch.setattr(scan, "Scan", None)
    assert code.cited() == before and len(before) == 2
