import shutil

import pytest

from gitmem.code.judge import earlier_names
from gitmem.index.query import Query
from gitmem.memory import agent_edits, edits, next_steps
from gitmem.search.checkout_status import mark_hits
from gitmem.search.find import search
from gitmem.store.anchors import anchors_of
from tests.checkouts import git, put
from tests.code.coding import ORDERS, RETRY

WHY = "`retry_webhook` backs off exponentially because the partner throttles bursts."
CHANGES = {
    "a new file": ("shop/hooks.py", RETRY),
    "a new function": ("shop/orders.py", "\n\n" + RETRY),
    "a changed function": ("shop/orders.py", "order.weight, backoff=True)", "order.weight)"),
    "a changed setting": ("app.yaml", "timeout: 30", "timeout: 10"),
}


def land(coder, how):
    if how == "rebase":
        coder.git("rebase", "main", "feature")
        coder.git("checkout", "main")
    coder.git(
        "merge", *{"squash": ["--squash"], "merge": ["--no-ff", "-m", "m"], "rebase": []}[how], "feature"
    )
    coder.commit()
    coder.git("branch", "-D", "feature")


@pytest.mark.slow_variants
@pytest.mark.parametrize(
    ("change", "how"), list(zip(CHANGES, ["squash", "merge", "rebase", "squash"], strict=True))
)
def test_a_lesson_waits_for_its_code_and_goes_with_it(coder, change, how):
    coder.commit({"app.yaml": "name: shop\ntimeout: 10\nworkers: 4\n"})
    coder.git("checkout", "-b", "feature")
    memory = coder.fix(coder.edit(*CHANGES[change]))
    coder.commit()
    heads = coder.rig.store.repo.heads()
    assert coder.status(memory) == "active"
    coder.git("checkout", "main")
    coder.commit({"shop/orders.py": ORDERS.replace("LIMIT = 20", "LIMIT = 50")})
    assert coder.status(memory) == "elsewhere"
    before = coder.git("rev-parse", "HEAD").strip()
    land(coder, how)
    assert coder.status(memory) == "active"
    coder.git("restore", "--source", before, "--worktree", "--staged", ".")
    coder.commit()
    assert coder.status(memory) == "stale"
    coder.git("revert", "--no-edit", "HEAD")
    assert coder.status(memory) == "active" and coder.rig.store.repo.heads() == heads


def test_a_clone_that_never_had_the_branch_agrees(coder, tmp_path):
    coder.git("checkout", "-b", "feature")
    memory = coder.fix(coder.edit("shop/hooks.py", RETRY))
    coder.commit()
    coder.git("checkout", "main")
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "--depth=1", coder.folder.as_uri(), str(clone))
    git(clone, "remote", "set-url", "origin", "https://example.com/acme/shop")
    coder.rig.app.add_workspace(coder.rig.app.projects.at(clone))
    assert coder.status(memory, clone) == "elsewhere"
    land(coder, "squash")
    git(clone, "pull", coder.folder.as_uri(), "main")
    assert coder.status(memory, clone) == "active"
    assert coder.rig.rules(clone) == coder.rig.rules(coder.folder)


def test_it_survives_edits_and_follows_renames(coder):
    coder.commit({"shop/hooks.py": RETRY})
    by_name, by_file = coder.remember(WHY), coder.remember("Deliveries are at least once.", "shop/hooks.py")
    catalog, project = coder.rig.store.catalog, coder.rig.project
    assert anchors_of(catalog.memory(project.branch, by_name)) == {"shop/hooks.py": ["retry_webhook"]}
    (coder.folder / "shop/hooks.py").unlink()
    assert (coder.status(by_name), coder.status(by_file)) == ("stale", "stale")
    for name, text in [
        ("shop/hooks.py", RETRY.replace("retry_webhook", "redeliver")),
        ("shop/hooks.py", "def retry_webhook(job):\n    return queue.later(job)\n"),
        ("shop/hooks.py", "\ufeff" + RETRY.replace("    ", "\t").replace("\n", "\r\n")),
        ("net/déjà vu.py", "import os\n" + RETRY.replace("2**", "3**")),
    ]:
        (coder.folder / "shop/hooks.py").unlink(missing_ok=True)
        put(coder.folder / name, text)
        assert (coder.status(by_name), coder.status(by_file)) == ("active", "active"), text
    coder.commit()
    coder.git("mv", "net/déjà vu.py", "net/out.py")
    coder.commit()
    assert earlier_names(catalog, project, "net/out.py") == ["shop/hooks.py"]
    shutil.rmtree(coder.rig.home.cache / "anchors")
    assert earlier_names(catalog, project, "net/out.py") == ["shop/hooks.py"]


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("docs/a.md", "guide/b.md", "Releases happen on Tuesdays, after the staging environment settles.\n"),
        ("app.yml", "deploy/web.yaml", "replicas: 3\nmax_surge: 1\n"),
        ("logo.png", "art/logo.png", "\0PNG"),
    ],
)
def test_files_without_a_grammar_are_followed_too(coder, old, new, text):
    coder.commit({old: text})
    memory = coder.remember("The platform team owns this.", old)
    (coder.folder / old).unlink()
    assert coder.status(memory) == "stale"
    coder.commit({new: text})
    assert coder.status(memory) == "active"


def test_a_mention_or_a_namesake_is_not_the_code(coder):
    coder.commit({"shop/hooks.py": RETRY})
    memory, method = coder.remember(WHY), coder.remember("`Cart.total` rounds once, at the end.")
    commented = "".join(f"# {line}\n" for line in RETRY.splitlines())
    other = "class Invoice:\n    def total(self):\n        return self.net\n"
    coder.commit({"shop/hooks.py": commented, "a.py": "retry_webhook(1)\n", "shop/orders.py": other})
    assert (coder.status(memory), coder.status(method)) == ("stale", "stale")
    rig = coder.rig
    hits = search([rig.app.indexes.of(rig.project.branch)], Query("partner throttles"))
    assert {hit.id: hit.status for hit in mark_hits(rig.store.catalog, rig.project, hits)}[memory] == "stale"
    assert "stale (its code is gone)" in rig.ok("show", memory)


def test_what_is_general_or_about_removing_holds_everywhere(coder):
    coder.git("checkout", "-b", "feature")
    said = "We decided to use Postgres instead of MySQL because we need transactional DDL."
    coder.turn(said, steps=[coder.edit("shop/hooks.py", RETRY)])
    coder.commit()
    memories = [
        coder.rig.entry("Postgres").id,
        coder.remember("Keep functions short.", "shop/hooks.py", kind="preference"),
        coder.remember("We will delete `retry_webhook` once the queue is live.", "shop/hooks.py"),
        coder.remember("Jobs go through the queue rather than `retry_webhook`."),
    ]
    pinned = coder.remember(WHY)
    edits.pin(coder.rig.store, coder.rig.entry("throttles"), True)
    coder.git("checkout", "main")
    assert {coder.status(memory) for memory in [*memories, pinned]} == {"active"}


def test_a_distilled_decision_and_an_agents_note_are_anchored(coder):
    coder.git("checkout", "-b", "feature")
    said = (
        "We decided to retry failed webhooks with exponential backoff because the partner throttles bursts."
    )
    coder.turn(said, steps=[coder.edit("shop/hooks.py", RETRY)])
    rig = coder.rig
    saved = agent_edits.remember(
        rig.store, rig.project, "Jitter is seeded per tenant.", "fact", [], ["shop/hooks.py"]
    )
    coder.commit()
    coder.git("checkout", "main")
    assert {coder.status(rig.entry("throttles").id), coder.status(saved.entry.id)} == {"elsewhere"}
    moved = edits.move(rig.store, saved.entry, None)
    assert anchors_of(rig.store.catalog.memory("main", moved.id)) == {}


@pytest.mark.parametrize("doubt", ["sparse", "broken", "huge", "private"])
def test_in_doubt_it_is_shown(coder, doubt):
    coder.commit({"net/hooks.py": RETRY})
    memory = coder.remember(WHY)
    if doubt == "sparse":
        coder.git("sparse-checkout", "set", "shop")
        assert not (coder.folder / "net/hooks.py").exists()
    else:
        text = {"broken": "df retry_webhook(:\n", "huge": "#" * 300_000, "private": ""}[doubt]
        coder.commit({"net/hooks.py": text, ".gitmemignore": "net/\n" * (doubt == "private")})
    assert coder.status(memory) == "active"


def test_what_an_unmerged_branch_superseded_still_holds(coder):
    old = coder.remember("Deliveries are sent once.")
    coder.git("checkout", "-b", "feature")
    coder.commit({"shop/hooks.py": RETRY})
    rig = coder.rig
    new = edits.remember(rig.store, rig.project, WHY, "decision", [], [rig.entry("sent once")]).id
    coder.git("checkout", "main")
    assert (coder.status(old), coder.status(new)) == ("active", "elsewhere")
    land(coder, "squash")
    assert (coder.status(old), coder.status(new)) == ("superseded", "active")
    coder.git("rm", "shop/hooks.py")
    assert (coder.status(old), coder.status(new)) == ("superseded", "stale")


def test_each_worktree_has_its_own_memories_and_next_step(coder, tmp_path):
    rig, tree = coder.rig, tmp_path / "tree"
    next_steps.pin_next_step(rig.store, rig.app.add_workspace(rig.project), "Tag the release")
    coder.git("checkout", "-b", "feature")
    coder.commit({"shop/hooks.py": RETRY})
    memory = coder.remember(WHY)
    coder.turn("Add retries", "Retries are in. Next step: add a dead letter queue for failed events.")
    coder.git("checkout", "main")
    for number in range(6):
        coder.turn(f"Explain module {number}")
    coder.git("worktree", "add", str(tree), "feature")
    rig.app.add_workspace(rig.app.projects.at(tree))
    assert (coder.status(memory), coder.status(memory, tree)) == ("elsewhere", "active")
    on_main, on_feature = rig.rules(coder.folder), rig.rules(tree)
    assert on_main.index("Tag the release") < on_main.index("dead letter")
    assert on_feature.index("dead letter") < on_feature.index("on branch main): Tag the release")


def test_a_plain_word_anchors_only_if_it_is_marked_as_code_and_defined(coder):
    coder.commit({"cache.py": "redis = connect()\n"})
    texts = ["`ship` never charges.", "We ship on Tuesdays.", "Sessions live in `redis`."]
    memories = [coder.remember(text) for text in texts]
    coder.git("rm", "cache.py", "shop/orders.py")
    assert list(map(coder.status, memories)) == ["stale", "active", "active"]


def test_a_file_is_followed_when_its_name_and_folder_both_change(coder):
    coder.commit({"run.sh": "set -e\nexport PORT=8080\nexec ./server --port $PORT --workers 4\n"})
    memory = coder.remember("It must exec, for signals.", "run.sh", kind="fact")
    (coder.folder / "deploy").mkdir()
    coder.git("mv", "run.sh", "deploy/start.sh")
    assert coder.status(memory) == "active"
    coder.commit()
    assert coder.status(memory) == "active"
    coder.git("rm", "deploy/start.sh")
    coder.commit()
    assert coder.status(memory) == "stale"


@pytest.mark.parametrize(
    ("place", "on_main"),
    [
        ("shop/hooks.py", "elsewhere"),
        ("shop/orders.py", "active"),
        ("shop/", "active"),
        ("shop/later.py", "active"),
    ],
)
def test_a_line_for_a_file_waits_for_that_file(coder, place, on_main):
    coder.git("checkout", "-b", "feature")
    line = f"gitmem decision: Deliveries use tenacity, because it has jitter. [for {place}]"
    coder.turn("lets use tenacity for deliveries, it has jitter", line, [coder.edit("shop/hooks.py", RETRY)])
    coder.commit()
    memory = coder.rig.entry("tenacity").id
    assert coder.status(memory) == "active"
    coder.git("checkout", "main")
    assert coder.status(memory) == on_main
