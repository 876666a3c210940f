"""A purge reaches the remote's other branches and tags, or fails and names them."""

import pytest

from tests.machines import objects

TOLD, TABS = "Always deploy through the nightjar gateway.", "Always indent with tabs."


@pytest.fixture
def branch(rig, remote):
    rig.store.configure("remote", str(remote))
    for said in (TOLD, TABS):
        rig.chat().turn(said)
        rig.settle()
    rig.app.sync()
    return rig.project.branch


def test_every_kind_of_ref_is_rewritten_and_keeps_its_own_work(rig, remote, branch):
    clone = rig.folder / "clone"
    rig.git(rig.folder, "clone", "--branch", branch, remote, clone)
    for name, text in (("ours.md", "The office is in Leeds."), ("theirs.md", "Nightjar ships in May.")):
        (clone / name).write_text(text)
    rig.git(clone, "add", ".")
    rig.git(clone, "commit", "-m", "Propose two facts")
    rig.git(clone, "tag", "-am", "Before Nightjar", "annotated")
    rig.git(clone, "tag", "main", "HEAD~")
    rig.git(clone, "push", "--tags", "origin", "HEAD:refs/heads/patch-1", "HEAD:refs/pull/1/head")
    refs = rig.git(remote, "for-each-ref", "--format=%(refname)")
    assert "Erased on the remote" in rig.ok("purge", "--text", "nightjar", "--yes")
    assert b"nightjar" not in (objects(remote) + rig.every_byte()).lower()
    assert rig.git(remote, "for-each-ref", "--format=%(refname)") == refs
    assert "Leeds" in rig.git(remote, "show", "annotated:ours.md")
    assert rig.git(remote, "merge-base", "patch-1", branch) == rig.git(remote, "rev-parse", "refs/tags/main")


def test_refs_that_cannot_be_rewritten_are_named_until_they_are(rig, remote, branch):
    for name in ("protected", "open", "nightjar-plans"):
        rig.git(remote, "branch", name, branch)
    hook = remote / "hooks" / "update"
    hook.write_text('#!/bin/sh\ntest "$1" != refs/heads/protected\n', newline="\n")
    hook.chmod(0o700)
    told = rig.fails("purge", "--text", "nightjar", "--yes")
    assert "refs/heads/nightjar-plans, refs/heads/protected." in told
    assert "nightjar" not in rig.git(remote, "log", "-p", "open")
    rig.git(remote, "branch", "-D", "nightjar-plans")
    assert any("refs/heads/protected" in problem for problem in rig.json("status")["problems"])
    hook.unlink()
    rig.gitmem("doctor", "--fix", cwd=rig.cwd)
    assert b"nightjar" not in objects(remote) + rig.every_byte()
    assert not any("purged" in problem for problem in rig.json("status")["problems"])


def test_a_purge_made_offline_reaches_them_at_the_next_sync(rig, remote, branch):
    rig.git(remote, "tag", "backup", branch)
    away = remote.rename(remote.with_name("away"))
    rig.fails("purge", "--text", "nightjar", "--yes")
    away.rename(remote)
    rig.ok("sync")
    assert b"nightjar" not in objects(remote) + rig.every_byte()


def test_those_of_a_purged_project_go_with_it(rig, remote, branch):
    rig.git(remote, "branch", "patch-1", branch)
    rig.git(remote, "tag", "global", "main")
    rig.ok("purge", "--project", "shop", "--yes")
    assert b"acme/shop" not in objects(remote) and rig.git(remote, "tag") == "global"
