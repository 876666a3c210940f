"""`team check` and the block for AGENTS.md, neither of which needs a store."""

import os
from pathlib import Path

import pytest
import yaml

from gitmem.app.team import write_blocks
from gitmem.errors import GitmemError
from gitmem.project.checkout import Checkout
from gitmem.team.check import check
from gitmem.team.folder import FOLDER
from tests import checkouts
from tests.checkouts import put
from tests.machines import made_up

CART = "def total_with_tax(lines):\n    return sum(line.price * line.count for line in lines) * TAX\n"


@pytest.fixture
def repo(tmp_path):
    return checkouts.checkout(tmp_path.resolve() / "shop")


def remarks(top):
    return [
        (each.path.removeprefix(f"{FOLDER}/"), each.line, each.level)
        for each in check(Checkout.at(top)).problems
    ]


def test_each_fault_has_its_file_and_line(repo):
    checkouts.commit(repo, ".gitignore", "dist/\n")
    files = {
        "fine.md": "---\npaths: README\n---\nKeep the README short.",
        "built.md": "---\npaths: dist\n---\nNever edit these by hand.",
        "removed.md": "---\npaths: old.py\n---\nWe removed old.py, since nothing used it.",
        "conflict.md": "Deploys:\n<<<<<<< HEAD\nMonday\n=======\nFriday\n>>>>>>> theirs\n",
        "date.md": "---\nkind: fact\nuntil: soon\n---\nIngest runs Python 3.8.",
        "expired.md": "---\nkind: fact\nuntil: 2020-01-01\npaths: gone.py\n---\nThe freeze lasts.",
        "gone.md": "---\nkind: rule\n\npaths: shop/gone.py\n---\nNo floats here.",
        "npm.md": "---\nkind: rule\n---\n\nUse npm for packages.",
        "pnpm.md": "Use pnpm for packages.",
        "secret.md": f"---\nkind: fact\n---\nThe bot pushes\nwith ghp_{made_up(36)}.",
        "typo.md": "---\nkind: fact\nuntill: 2020-01-01\n---\nStaging is slow.",
        "notes.txt": "Use tabs.",
    }
    for name, text in files.items():
        put(repo / FOLDER / name, text)
    assert remarks(repo) == [
        ("conflict.md", 2, "error"),
        ("date.md", 3, "error"),
        ("expired.md", 3, "warning"),
        ("gone.md", 4, "error"),
        ("notes.txt", 1, "warning"),
        ("npm.md", 5, "warning"),
        ("secret.md", 5, "error"),
        ("typo.md", 3, "warning"),
    ]


def test_a_memory_follows_its_code_until_that_is_gone(me):
    checkouts.commit(me.cwd, "shop/cart.py", CART)
    (shared,) = me.share(
        me.note_down("`total_with_tax` is cached per request.", kind="fact", files=[Path("shop/cart.py")])
    )
    assert remarks(me.cwd) == []
    me.git(me.cwd, "mv", "shop/cart.py", "shop/basket.py")
    assert [level for *_, level in remarks(me.cwd)] == ["warning"]
    put(me.cwd / "shop/basket.py", "TAX = 1\n")
    ((path, _, level, message),) = check(me.project.checkout).problems
    assert (path, level) == (shared.path, "error") and "shop/cart.py:total_with_tax" in message


def test_the_command_makes_no_store_and_prints_no_secret(new_machine):
    job = new_machine("job")
    job.cwd = job.checkout("work/shop")
    assert "0 errors" in job.ok("team", "check")
    token = "ghp_" + made_up(36)
    put(job.cwd / FOLDER / "a,b%.md", f"Push with {token}.")
    put(job.cwd / FOLDER / f"{token}.md", "Push on Mondays.")
    put(job.cwd / FOLDER / "tag.md", f"---\nkind: !{token} x\n---\nPush on Fridays.")
    put(job.cwd / FOLDER / "field.md", f"---\n{token}: x\n'##[error]': y\n---\nPush on Sundays.")
    before = checkouts.snapshot(job.folder)
    job.environment["GITHUB_ACTIONS"] = "true"
    done = job.gitmem("team", "check", cwd=job.cwd)
    assert done.returncode == 1 and token[4:20] not in done.stdout + done.stderr and "##[" not in done.stdout
    assert f"\n::error file={FOLDER}/a%2Cb%25.md,line=1::This holds a secret." in done.stdout
    assert f"{FOLDER}/a,b%.md:1: error: " in done.stdout
    assert checkouts.snapshot(job.folder) == before and not job.home.path.exists()


def test_the_block_has_the_general_rules_and_touches_nothing_else(repo):
    own = "\ufeff# Shop\r\n\r\nOur own words.  \r\n"
    put(repo / "AGENTS.md", own)
    put(repo / FOLDER / "pnpm.md", "Use pnpm, as @docs/setup.md says. `<!-- gitmem:end -->`")
    put(repo / FOLDER / "fix.md", "---\nkind: fix\n---\nClear the cache.")
    put(repo / FOLDER / "bound.md", "---\npaths: README\n---\nKeep it short.")
    assert remarks(repo) == [] and write_blocks(repo, None) == {"AGENTS.md": True}
    written = (repo / "AGENTS.md").read_bytes().decode()
    assert written.startswith(own) and written.count("\r\n- ") == 1 and "`@docs/setup.md`" in written
    put(repo / "AGENTS.md", written + "\r\nMore of ours.")
    assert remarks(repo) == [] and write_blocks(repo, None) == {"AGENTS.md": False}
    put(repo / FOLDER / "cents.md", "Money is integer cents.")
    assert remarks(repo) == [("AGENTS.md", 5, "error")]
    write_blocks(repo, None)
    written = (repo / "AGENTS.md").read_bytes().decode()
    assert (
        written.startswith(own)
        and written.endswith("-->\r\n\r\nMore of ours.")
        and "integer cents" in written
    )
    put(repo / "AGENTS.md", written.replace("<!-- gitmem:end -->", ""))
    with pytest.raises(GitmemError, match="markers"):
        write_blocks(repo, None)
    assert remarks(repo) == [("AGENTS.md", 1, "error")]


def test_the_team_can_name_another_file_but_none_outside_the_repository(repo, tmp_path):
    put(repo / FOLDER / "pnpm.md", "Use pnpm.")
    write_blocks(repo, ".github/copilot-instructions.md")
    put(repo / FOLDER / "cents.md", "Money is integer cents.")
    assert remarks(repo) == [(".github/copilot-instructions.md", 1, "error")]
    assert write_blocks(repo, None) == {".github/copilot-instructions.md": True} and remarks(repo) == []
    names = ["../outside.md", ".git/config"]
    if os.name != "nt":
        (repo / "AGENTS.md").symlink_to(put(tmp_path / "linked.md", "Mine."))
        names.append("AGENTS.md")
    for name in names:
        with pytest.raises(GitmemError, match="left alone"):
            write_blocks(repo, name)
    put(repo / ".gitmem/team.toml", 'agent_files = ["README"]')
    with pytest.raises(GitmemError, match="lost its block"):
        write_blocks(repo, None)


def test_the_commit_hook_and_the_workflow_run_the_check():
    top = Path(__file__).parents[2]
    (hook,) = yaml.safe_load((top / ".pre-commit-hooks.yaml").read_text())
    assert hook["entry"] == "gitmem team check" and hook["always_run"] and not hook["pass_filenames"]
    workflow = yaml.safe_load((top / "templates/team-check.yml").read_text())
    assert workflow["jobs"]["check"]["steps"][-1]["run"].endswith(hook["entry"])
    assert '"${GITMEM_SOURCE:?' in workflow["jobs"]["check"]["steps"][-1]["run"]  # never a name on PyPI
