from gitmem.answers.workspaces import workspaces_at
from gitmem.demo.editor import Editor
from gitmem.project.position import has_moved, position
from tests.checkouts import checkout, commit, git
from tests.code.coding import RETRY
from tests.machines import UserMachine


def test_the_first_prompt_after_a_switch_has_this_branchs_memory(machine, shop):
    git(shop, "checkout", "-B", "main")
    git(shop, "checkout", "-b", "feature")
    commit(shop, "hooks.py", RETRY)
    machine.ok(
        "remember", "--kind", "decision", "`retry_webhook` backs off since the partner throttles bursts."
    )
    for branch, is_given in (("main", False), ("feature", True)):
        git(shop, "checkout", branch)
        (answer,) = Editor(machine.environment, shop).prompt(
            "Why does retry_webhook back off for the partner?"
        )
        assert ("throttles" in answer.get("additional_context", "")) == is_given
        machine.settle()
        assert ("throttles" in machine.rules(shop)) == is_given
    git(shop, "checkout", "main")
    Editor(machine.environment, shop).step({"shell": "git checkout main", "output": "", "exit": 0})
    machine.settle()
    assert "throttles" not in machine.rules(shop)


def test_a_chat_under_way_is_not_given_the_other_branchs_memory(coder):
    coder.git("checkout", "-b", "feature")
    coder.commit({"hooks.py": RETRY})
    memory = coder.remember("`retry_webhook` backs off since the partner throttles bursts.")
    home, roots = str(coder.rig.home.path), [str(coder.folder)]
    coder.commit()
    assert [workspace.left_out for workspace in workspaces_at(home, roots)] == [[]]
    coder.git("checkout", "main")
    assert [workspace.left_out for workspace in workspaces_at(home, roots)] == [[memory]]
    UserMachine.settle(coder.rig)


def test_a_commit_is_no_move_but_a_merge_and_a_reset_are(tmp_path):
    main, tree = checkout(tmp_path / "main"), tmp_path / "tree"
    git(main, "worktree", "add", "-b", "feature", str(tree))
    in_main, in_tree = position(str(main)), position(str(tree))
    commit(tree, "a.py", RETRY)
    assert not has_moved(str(tree), in_tree) and not has_moved(str(main), in_main)
    git(main, "merge", "feature")
    git(tree, "reset", "--hard", "HEAD^")
    assert has_moved(str(tree), in_tree) and has_moved(str(main), in_main)
