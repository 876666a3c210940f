"""An encrypted remote: what the host sees, what a push costs, and that no mishap ends in the clear."""

import io
import platform
import random
import shutil
import subprocess
import sys

import keyring.backends.fail
import keyring.core
import pyrage
import pytest

from gitmem import secrets_store
from gitmem.app import remotes, setup
from gitmem.app.purge import PurgeRequest, purge
from gitmem.cli import encryption
from gitmem.errors import GitmemError
from gitmem.store import erasures, packing
from gitmem.store.layout import ENCRYPTED_BRANCH
from gitmem.store.store import Draft
from gitmem.sync.encrypted import archive, keys
from gitmem.sync.encrypted.enrol import Wish
from gitmem.sync.encrypted.keys import Key
from gitmem.sync.git_command import GitCommand
from gitmem.sync.remotes import transport_for
from gitmem.sync.transport import Rejected
from tests import checkouts
from tests.git_server import serving
from tests.machines import made_up, objects

TEXT = "Invoices are numbered by quokka."
OTHER = "Parcels leave from the wombat depot."


@pytest.fixture(autouse=True)
def no_keyring(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", keyring.backends.fail.Keyring())


@pytest.fixture
def key():
    return Key.make()


@pytest.fixture
def locked(fleet, key):
    """Two machines with the key, of which the first has pushed a memory."""
    for member in fleet.members:
        enrol(member, fleet.remote, key=key)
    fleet.members[0].remember(TEXT)
    fleet.members[0].sync()
    return fleet


def git(*args):
    return checkouts.git(*args).strip()


def enrol(member, url, **wish):
    setup.open_or_create(member.home, str(url), False, False, Wish(**wish))
    member.store.reread_config()


def transport(member):
    return transport_for(member.store, member.store.config.remote, GitCommand(20))


def refused(action, *args, **options):
    with pytest.raises(GitmemError) as error:
        action(*args, **options)
    return str(error.value)


def bare(folder, name):
    git(folder, "init", "--bare", "--initial-branch=main", name)
    return folder / name


def branches(remote):
    return git(remote, "for-each-ref", "--format=%(refname:lstrip=2)").split()


def empty(remote):
    shutil.rmtree(remote)
    bare(remote.parent, remote.name)


def stored(remote):
    """Kind and content of every object, reachable or not."""
    stream, found = io.BytesIO(objects(remote)), {}
    while header := stream.readline().split():
        found[header[0].decode()] = header[1].decode(), stream.read(int(header[2]) + 1)[:-1]
    return found


def assert_unreadable(remote, key):
    """Each object is accounted for, byte by byte."""
    assert git(remote, "for-each-ref", "--format=%(refname)") == f"refs/heads/{ENCRYPTED_BRANCH}"
    identity = pyrage.x25519.Identity.from_str(key.text)
    everything = stored(remote)
    for name, (kind, content) in everything.items():
        if kind == "commit":
            lines = [line for line in content.decode().splitlines() if line[:5] not in ("tree ", "paren")]
            time = lines[0].split()[-2]
            who = f"gitmem <gitmem@localhost> {time} +0000"
            assert lines == [f"author {who}", f"committer {who}", "", "Update"]
            assert 0 <= int(time) - 10**9 < len(everything)
        elif kind == "tree":
            for path in git(remote, "ls-tree", "--name-only", name).split():
                assert path.lstrip("0123456789.") in ("README.md", "seal.age", "heads.age", "bundle.age")
        elif content != archive._README:
            assert kind == "blob" and pyrage.decrypt(content, [identity])
    every_byte = objects(remote).lower()
    for word in ("quokka", "wombat", "project/", "example.com", key.text, str(identity.to_public())):
        assert word.lower().encode() not in every_byte
    assert f"Machine: {platform.node()}".lower().encode() not in every_byte


def with_the_key(remote, key, folder):
    """All that can be had from every commit on the remote, with age and git alone."""
    identity, found = pyrage.x25519.Identity.from_str(key.text), b""
    shutil.rmtree(folder / "opened.git", ignore_errors=True)
    opened = bare(folder, "opened.git")
    blobs = stored(remote)
    for commit in git(remote, "rev-list", "--reverse", "--all").split():
        bundles = {}
        for row in git(remote, "ls-tree", commit).splitlines():
            *_, blob, name = row.split()
            if name.endswith(".age"):
                found += (content := pyrage.decrypt(blobs[blob][1], [identity]))
                if "bundle" in name:
                    bundles[name[:4]] = bundles.get(name[:4], b"") + content
        for content in bundles.values():
            (folder / "one.bundle").write_bytes(content)
            git(opened, "bundle", "unbundle", str(folder / "one.bundle"))
    return found + objects(opened)


def commit(member, branch, content, parent=None):
    head = member.repo.write([parent] if parent else [], {f"{len(content)}.txt": content}, "Change\n")
    member.repo.set_ref(f"refs/heads/{branch}", head)
    return head


def test_two_machines_share_memory_that_the_host_cannot_read(new_machine, remote):
    one, other = new_machine("laptop"), new_machine("desktop")
    for machine in (one, other):
        machine.cwd = machine.checkout("code/shop", "git@example.com:acme/shop.git")
    said = one.ok("init", "--remote", remote, "--encrypt")
    key = Key(said)
    assert said.count(key.text) == 1 and f"gitmem init --remote {remote} --encrypt" in said
    assert f"will be pushed to {remote}, encrypted." in said
    one.remember(TEXT)
    one.ok("sync")

    assert "its key is needed" in other.fails("init", "--remote", remote)
    assert "wrong key" in other.fails("init", "--remote", remote, "--key", Key.make().text)
    assert not other.home.repository.exists()
    command = [sys.executable, "-m", "gitmem", "init", "--remote", remote, "--key-file", "-"]
    piped = one.ok("config", "get", "encryption.key").encode()
    done = subprocess.run(command, input=piped, env=other.environment, cwd=other.cwd, capture_output=True)
    assert done.returncode == 0 and key.text.encode() not in done.stdout + done.stderr
    assert other.texts() == [TEXT]
    assert key.text not in one.ok("init", "--encrypt") + one.ok("config") + one.log()
    assert_unreadable(remote, key)
    (file,) = (
        path for path in one.home.path.rglob("*") if path.is_file() and key.text.encode() in path.read_bytes()
    )
    assert file.parent.name == "secrets" and (sys.platform == "win32" or file.stat().st_mode & 0o077 == 0)
    assert b"age-encryption.org" not in objects(one.home.repository)


def test_the_loser_of_a_race_merges_and_tries_again(locked, key):
    one, other = locked.members
    other.remember(OTHER)
    one.remember("Refunds take a week.")
    other.sync(pushing=one.sync)
    one.sync()
    assert len(one.standing()) == 3 and one.repo.heads() == other.repo.heads() == transport(one).known()
    assert len(git(locked.remote, "rev-list", ENCRYPTED_BRANCH).split()) == 3
    assert_unreadable(locked.remote, key)


def test_a_push_sends_what_is_new_and_an_idle_sync_asks_once(fleet, key, monkeypatch):
    one, other = fleet.members
    monkeypatch.setattr(archive, "PART_BYTES", 50_000)
    with serving(fleet.remote, "someone:" + made_up(12)) as server:
        for member in fleet.members:
            enrol(member, server.url.replace("//", f"//{server.login}@"), key=key)
        large = commit(one, "project/a", random.Random(0).randbytes(200_000))
        transport(one).push({"project/a": large})
        assert transport(other).fetch() == {"project/a": large}
        before = len(objects(fleet.remote))
        small = commit(one, "project/a", b"small", large)
        transport(one).push({"project/a": small, "project/b": large})
        assert len(objects(fleet.remote)) - before < 4000
        transport(one).push({"project/c": large})  # nothing to bundle
        assert transport(other).fetch() == {"project/a": small, "project/b": large, "project/c": large}

        runs, run = [], GitCommand.run
        other.sync()
        monkeypatch.setattr(GitCommand, "run", lambda *args: runs.append(args[2]) or run(*args))
        other.sync()
        assert runs == ["fetch"]


def test_many_pushes_leave_a_short_list_and_a_new_machine_fetches_only_that(locked, key, monkeypatch):
    one, other = locked.members
    monkeypatch.setattr(archive, "JOIN_AT", 10)
    monkeypatch.setattr(packing, "MOST_LOOSE", 30)
    head = None
    for size in range(1, 25):
        head = commit(one, "project/a", b"x" * size, head)
        transport(one).push({"project/a": head})
        if size == 5:
            transport(other).fetch()
    assert git(locked.remote, "ls-tree", ENCRYPTED_BRANCH).count("heads.age") <= 12
    assert len(git(locked.remote, "rev-list", ENCRYPTED_BRANCH).split()) == 25  # none was forced
    late = locked.member("late", other.skew)
    enrol(late, locked.remote, key=key)
    for member in (one, other, late):
        assert transport(member).fetch() == one.repo.heads()
        git(member.repo.path, "fsck", "--no-dangling")
        (mirror,) = member.home.cache.glob("encrypted/*/mirror.git")
        assert git(mirror, "rev-list", "--count", ENCRYPTED_BRANCH) == "1"


@pytest.mark.parametrize("spread", [0.1, 2])
def test_years_of_pushes_are_joined_without_being_sent_often(spread):
    chance, sizes, new, sent, longest = random.Random(1), [], 0, 0, 0
    for _ in range(20_000):
        size = 600 + int(chance.lognormvariate(7, spread))
        kept = archive.entries_to_keep(sizes)
        sizes[kept:] = [sum(sizes[kept:]) + size]
        new, sent, longest = new + size, sent + sizes[-1], max(longest, len(sizes))
    assert longest < 120 and sent < 6 * new


def test_a_lease_replaces_history_for_good(locked, key):
    one, other = locked.members
    secret, doomed, others = (made_up(30, seed).encode() for seed in range(3))
    old = {"project/a": commit(one, "project/a", secret), "project/b": commit(one, "project/b", doomed)}
    transport(one).push(old | {"project/c": commit(one, "project/c", others)})
    transport(other).fetch()
    assert all(text in with_the_key(locked.remote, key, locked.folder) for text in (secret, doomed))

    new = {"project/a": commit(one, "project/a", b"clean"), "project/b": None}
    for leases in ({}, old | {"project/a": old["project/b"]}):
        with pytest.raises(Rejected):
            transport(one).push(new, leases)
    for ref in git(
        one.repo.path, "for-each-ref", "--format=%(refname)", "refs/remotes", "refs/heads/project/[bc]"
    ).split():
        git(one.repo.path, "update-ref", "-d", ref)
    git(one.repo.path, "gc", "--prune=now")
    shutil.rmtree(one.home.cache / "encrypted")
    transport(one).push(new, old)

    assert not any(text in objects(one.repo.path) for text in (secret, doomed, others))
    with pytest.raises(Rejected):
        transport(other).push({"project/a": commit(other, "project/a", b"more", old["project/a"])})
    with pytest.raises(Rejected):
        transport(other).push({"project/a": old["project/a"]}, old)
    heads = transport(other).fetch()
    assert heads["project/a"] == new["project/a"] and "project/b" not in heads
    assert transport(one).fetch() == heads
    for copy in (locked.remote, *locked.folder.glob("machine*/.gitmem/cache/encrypted/*/mirror.git")):
        left = with_the_key(copy, key, locked.folder)
        assert secret not in left and doomed not in left and b"project/b" not in left and others in left
        assert copy == locked.remote or [kind for kind, _ in stored(copy).values()].count("commit") == 1
    assert_unreadable(locked.remote, key)


def test_a_purge_reaches_the_remote_and_a_machine_that_was_away(locked, key):
    one, other = locked.members
    other.sync()
    other.remember(OTHER)
    assert b"quokka" in with_the_key(locked.remote, key, locked.folder)
    purge(one.app, PurgeRequest(texts=("quokka",)))
    for member in (one, other, one):
        member.sync()
        assert b"quokka" not in with_the_key(locked.remote, key, locked.folder) + member.every_byte()
    for member in locked.members:
        assert [entry.text for entry in member.entries()] == [OTHER]
        for mirror in member.home.cache.glob("encrypted/*/mirror.git"):
            assert b"quokka" not in with_the_key(mirror, key, locked.folder)
    assert_unreadable(locked.remote, key)


def flip(file):
    content = bytearray(file.read_bytes())
    content[-20] ^= 1
    file.write_bytes(content)


def swap(one, other):
    first, second = one.read_bytes(), other.read_bytes()
    one.write_bytes(second)
    other.write_bytes(first)


DAMAGE = {
    "changed": lambda clone: flip(clone / "0000.0000.bundle.age"),
    "missing": lambda clone: (clone / "0000.0000.bundle.age").unlink(),
    "newest entry missing": lambda clone: [file.unlink() for file in clone.glob("0001.*")],
    "swapped": lambda clone: swap(*clone.glob("*.bundle.age")),
    "seal changed": lambda clone: flip(clone / "seal.age"),
    "seal swapped": lambda clone: swap(clone / "seal.age", clone / "0000.heads.age"),
    "seal forged": lambda clone: (clone / "seal.age").write_bytes(Key.make().encrypt(b"{}")),
    "all cut short": lambda clone: [file.write_bytes(file.read_bytes()[:30]) for file in clone.glob("*.age")],
}


@pytest.mark.slow_variants
@pytest.mark.parametrize("how", DAMAGE)
def test_damage_is_named_costs_nothing_and_is_repaired(locked, key, how):
    one, other = locked.members
    one.remember(OTHER)
    one.sync()
    with locked.by_hand(ENCRYPTED_BRANCH) as clone:
        DAMAGE[how](clone)
    tip, heads = git(locked.remote, "rev-parse", ENCRYPTED_BRANCH), one.repo.heads()
    for member in locked.members:
        complaint = refused(member.sync)
        assert "is damaged" in complaint and "--repair" in complaint
    assert one.repo.heads() == heads and git(locked.remote, "rev-parse", ENCRYPTED_BRANCH) == tip
    enrol(one, locked.remote, repair=True)
    one.sync()
    other.sync()
    assert set(other.standing()) == {TEXT, OTHER} and branches(locked.remote) == [ENCRYPTED_BRANCH]
    git(locked.remote, "merge-base", "--is-ancestor", tip, ENCRYPTED_BRANCH)


def test_a_purge_also_drops_what_a_repair_left_in_earlier_commits(locked, key):
    one = locked.members[0]
    with locked.by_hand(ENCRYPTED_BRANCH) as clone:
        (clone / "seal.age").unlink()
    enrol(one, locked.remote, repair=True)
    assert b"quokka" in with_the_key(locked.remote, key, locked.folder)
    erasure, draft = erasures.Erasure(), Draft(one.store, "main")
    draft.put_file(erasures.path_of(erasure.name), erasure.render())
    transport(one).push({"main": draft.commit("Purge", "purge")})
    assert b"quokka" not in with_the_key(locked.remote, key, locked.folder)


def test_a_lost_or_damaged_cache_and_pruned_objects_are_fetched_again(locked):
    other = locked.members[1]
    heads = transport(other).fetch()
    for ref in git(other.repo.path, "for-each-ref", "--format=%(refname)", "refs/remotes").split():
        git(other.repo.path, "update-ref", "-d", ref)
    git(other.repo.path, "prune", "--expire=now")
    assert b"quokka" not in objects(other.repo.path)
    for pattern in ("objects/??/*", "refs/heads/*", "HEAD"):
        files = list(other.home.cache.glob(f"encrypted/*/mirror.git/{pattern}"))
        assert files
        for file in files:
            file.chmod(0o600)
            file.write_bytes(b"")
        assert transport(other).fetch() == heads
    assert b"quokka" in objects(other.repo.path)


def test_a_wrong_or_missing_key_pushes_nothing(locked, key):
    one = locked.members[0]
    one.remember(OTHER)
    before = objects(locked.remote)
    assert "wrong key" in refused(enrol, one, locked.remote, key=Key.make(), repair=True)
    assert keys.load(one.home, str(locked.remote)).text == key.text
    keys.save(one.home, str(locked.remote), Key.make())
    assert "wrong key" in refused(one.sync)
    (file,) = (one.home.path / "secrets").iterdir()
    file.write_bytes(b"\xff\0")
    assert "is missing" in refused(one.sync)
    file.unlink()
    assert "is missing" in refused(one.sync)
    assert "key is needed" in refused(enrol, one, locked.remote, encrypt=True)
    assert objects(locked.remote) == before and len(one.standing()) == 2
    enrol(one, locked.remote, ask_for_key=lambda: key)
    one.sync()
    assert_unreadable(locked.remote, key)


@pytest.mark.parametrize("left", ["secrets", "state", "memory.git"])
def test_any_one_sign_keeps_an_emptied_remote_from_the_clear(locked, left):
    one, shown = locked.members[0], []
    empty(locked.remote)
    for name, sign in {"secrets": "*", "state": "encryption.json", "memory.git": "gitmem-encrypts"}.items():
        for file in (one.home.path / name).glob(sign) if name != left else ():
            file.unlink()
    if left != "secrets":
        assert "is missing" in refused(one.sync) and branches(locked.remote) == []
    one.home.config.unlink()
    enrol(one, locked.remote, show_new_key=lambda key, _: shown.append(key))
    one.sync()
    assert len(shown) == (left != "secrets")
    assert_unreadable(locked.remote, keys.load(one.home, str(locked.remote)))


def test_another_remote_is_readable_only_on_request(locked):
    one, elsewhere = locked.members[0], bare(locked.folder, "elsewhere.git")
    one.store.configure("remote", str(elsewhere))
    assert "--no-encrypt" in refused(one.sync) and branches(elsewhere) == []
    enrol(one, elsewhere, encrypt=False)
    one.sync()
    assert b"quokka" in objects(elsewhere)

    enrol(one, locked.remote)
    empty(elsewhere)
    one.store.configure("remote", str(elsewhere))  # an old config.toml, restored
    assert "is missing" in refused(one.sync) and branches(elsewhere) == []


def test_a_machine_in_the_clear_stops_at_an_encrypted_remote_for_good(fleet, key, monkeypatch):
    one, other = fleet.members
    other.remember(OTHER)
    enrol(one, fleet.remote, key=key)
    one.sync()
    assert "key is needed" in refused(other.sync)
    assert "is encrypted" in refused(enrol, other, fleet.remote, encrypt=False)
    assert_unreadable(fleet.remote, key)
    empty(fleet.remote)
    assert "is missing" in refused(other.sync) and branches(fleet.remote) == []
    one.sync()
    monkeypatch.setenv("GITMEM_KEY", key.text)
    enrol(other, fleet.remote)
    other.sync()
    one.sync()
    assert set(one.standing()) == {OTHER}
    assert_unreadable(fleet.remote, key)


def test_clear_memory_is_neither_covered_over_nor_taken_in(fleet, key):
    one, other = fleet.members
    enrol(one, fleet.remote, key=key)
    other.remember(OTHER)
    other.sync()
    assert "new, empty repository" in refused(enrol, other, fleet.remote, encrypt=True)
    other.sync()
    assert "holds memory in the clear" in refused(one.sync)
    assert not one.standing() and ENCRYPTED_BRANCH not in branches(fleet.remote)


def test_a_project_has_an_encrypted_remote_beside_a_clear_one(fleet):
    one, work, shown = fleet.members[0], bare(fleet.folder, "work.git"), []
    git(work, "fetch", str(one.checkout("starter")), "main:main")
    wish = Wish(encrypt=True, show_new_key=lambda *told: shown.append(told))
    remotes.set_project_remote(one.app, "example.com/acme/*", str(work), False, False, wish)
    one.remember(TEXT)
    one.sync()
    ((key, command),) = shown
    assert command.endswith("--for 'example.com/acme/*'") and remotes.key_of(one.app, None) == key.text
    assert branches(work) == [ENCRYPTED_BRANCH, "main"] and branches(fleet.remote) == ["main"]
    assert b"quokka" not in objects(work) and b"quokka" in with_the_key(work, key, fleet.folder)
    one.store.configure("project_remotes", [])
    one.sync()
    assert b"quokka" not in objects(fleet.remote)


def test_a_moved_remote_is_opened_with_the_key_that_is_kept(locked, key):
    one, moved = locked.members[0], locked.folder / "moved.git"
    locked.remote.rename(moved)
    enrol(one, moved)
    one.remember(OTHER)
    one.sync()
    assert_unreadable(moved, key)


def test_status_needs_no_key(locked, monkeypatch):
    one = locked.members[0]
    monkeypatch.setattr(secrets_store, "load", lambda *_: pytest.fail("the key was read"))
    assert transport(one).known() == one.repo.heads()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_is_read_as_people_save_it(tmp_path, key, encoding):
    file = tmp_path / "key.txt"
    file.write_bytes(f"# was {Key.make().text}\r\n\r\n  {key.text.lower()} \r\n".encode(encoding))
    assert encryption.wish_from(None, None, str(file), False).key.text == key.text


def test_a_bad_key_is_refused_and_not_quoted(key):
    for given in (
        (key.text[:-1], None),
        ("", None),
        (None, key.text),
        (f"{key.text}\n{Key.make().text}", None),
    ):
        assert key.text[20:50] not in refused(encryption.wish_from, None, *given, False)
