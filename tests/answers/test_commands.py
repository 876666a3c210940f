"""The warning for a command that repeats a known mistake, and the fix for a failure in Codex."""

import json
from pathlib import Path

import pytest

from gitmem.app import changes
from gitmem.model import Memory, Source

PNPM = "Install packages with pnpm in this repo, not npm."
# Each memory, with the commands that repeat its mistake and those that do not. A leading ! marks a dead end.
CASES = {
    PNPM: (
        ["npm install", "cd web && sudo npm i left-pad", "pnpm build && npm test", "bash -lc 'npm ci'"],
        ["pnpm install", "grep npm a", "git commit -m 'Drop npm'", "npm -v", "npm i -g pnpm", "cd /; npm ci"],
    ),
    "pnpm, not npm": (["npm install"], ["pnpm i", "which npm"]),
    "Never use npm, yarn or bun.": (["npm ci", "yarn", "bun add x"], ["pnpm i"]),
    "Always use pnpm.": (["npm i", "yarn add x"], ["npm view x", "pnpm add x"]),
    "Use bun for the unit tests.": ([], ["npm install"]),
    "We switched from pip to uv.": (["pip3 install x", "python -m pip install x"], ["uv pip install x"]),
    "Use pnpm, never npm; `npm install` corrupts the lockfile.": (["npm install"], []),
    "Use pnpm rather than npm, except for `npm publish`.": (["npm ci"], ["npm publish"]),
    "Используй pnpm, а не npm.": (["npm ci"], ["pnpm i"]),
    "用 pnpm，不要用 npm。": (["npm ci"], ["pnpm i"]),
    "Use Vitest instead of Jest.": (["npx jest"], ["npx vitest"]),
    "Never run git push --force; use --force-with-lease.": (
        ["git push -f origin x"],
        ["git push", "git push --force-with-lease"],
    ),
    "Never commit with --no-verify.": (["git commit --no-verify -m x"], ["git commit -m x"]),
    "Do not `git push` directly to main.": (["git push origin main"], ["git push origin topic"]),
    "Never run `cargo test` without `--locked`.": (["cargo test"], ["cargo test --locked", "cargo build"]),
    "`pytest tests/test_a.py` fails here (No module named app); `uv run pytest tests/test_a.py` works.": (
        ["pytest tests/test_b.py"],
        ["uv run pytest"],
    ),
    "`python manage.py` fails here (not found); `python3 manage.py` works.": (
        ["python manage.py migrate"],
        ["python3 manage.py"],
    ),
    "`pytest` fails here (no database); `DB=test pytest` works.": (["pytest -q"], ["export DB=x; pytest"]),
    "`make test` fails here (no rule); `cd web && make test` works.": (["make test"], ["cd web; make test"]),
    "Plain `pytest` hangs; run `pytest -p no:asyncio`.": (["pytest"], ["pytest -p no:asyncio -x"]),
    "Run the tests with `make test`, not `pytest` directly.": (["pytest -v"], ["make test"]),
    "!Dead end: `rm -rf node_modules` does not fix the build. `pnpm build` still failed (exit 1).": (
        ["rm -fr node_modules/"],
        ["pnpm build", "rm -rf dist"],
    ),
    "!Dead end (`make e2e` fails): Clearing the cache with `yarn cache clean` made no difference.": (
        ["yarn cache clean"],
        ["make e2e"],
    ),
    "!Raising the timeout does not make `pnpm test` pass.": ([], ["pnpm test"]),
    "!Retries did not help; run the suite with `make serial`.": ([], ["make serial"]),
    "Problem: `pytest` fails with a deadlock. Fix: lock the row. Verified with `pytest` (exit 0).": (
        [],
        ["pytest"],
    ),
    "Don't forget to run `make gen`. Never commit without running `make lint`.": (
        [],
        ["make gen", "make lint"],
    ),
    "Do not make it slower, and do not go to production.": ([], ["make", "go test"]),
    "Never run `git push` before the tests pass.": ([], ["git push"]),
    "If you are not using docker, start Postgres by hand.": ([], ["docker ps"]),
    "Write the tools in Go, not Python. Never use git submodules.": ([], ["python x.py", "git status"]),
    "Running `npm install` breaks the lockfile.": (["npm i"], ["npm test"]),
    "Do not use `cat` or `echo` in the Makefile.": ([], ["cat a", "echo a"]),
    "Prefer podman over docker.": (["docker ps"], ["podman ps"]),
    "I prefer to use docker for the database.": ([], ["docker ps"]),
    "We dropped webpack.": (["npx webpack"], ["vite"]),
    "The `psql` binary isn't installed, so go through the container.": (
        ["psql -h db"],
        ["docker exec db psql"],
    ),
    "`jq` isn't installed in the production image.": ([], ["jq . a"]),
    "`helm install` by hand is undone within minutes, so edit the chart instead.": (
        ["helm install a"],
        ["helm ls"],
    ),
    "`make wipe` empties the shared bucket, never run it.": (["make wipe"], ["make"]),
    "`make test` runs everything; for one file use `make one` instead.": ([], ["make test", "make one"]),
    "Do not start the dev server (`vite dev`), I have one running.": (["npx vite dev &"], ["vite build"]),
    "Do not skip the linter (`make lint`).": ([], ["make lint"]),
    "No force pushes, please.": (["git -C web push -f"], ["git push", "git add -f push"]),
    "Never git push; I do that.": (["git push"], ["git stash push", "git log --grep push"]),
    "Don't use git add . here.": (["git add ."], ["git add a.py"]),
    "!Pruning did not help; the space is in the journal, not Docker.": ([], ["docker ps"]),
    "Never chmod 777 anything.": (["chmod 777 a"], ["chmod +x a"]),
    "We replaced webpack with vite.": (["webpack"], ["vite"]),
    "Do not use `git commit` with --amend.": (["git commit --amend"], ["git commit -m x"]),
    "Never run pip with sudo.": (["sudo pip install x"], ["pip install x", "sudo ls"]),
    "Don't use git to store large files.": ([], ["git status"]),
    "Don't use grep for searching, use rg.": (["grep -r x ."], ["rg x"]),
    "Don't run `pnpm test` in watch mode.": ([], ["pnpm test"]),
    "Don't use the system python, use .venv/bin/python.": (["python x.py"], [".venv/bin/python x.py"]),
    "The package is not published to npm.": ([], ["npm ci"]),
}


@pytest.mark.parametrize("text", CASES, ids=lambda text: text[:30])
def test_which_commands_a_memory_warns_against(rig, chat, text):
    (rig.cwd / "web").mkdir()
    kind, evidence = ("lesson", "failed") if text[0] == "!" else ("preference", "")
    draft = rig.project.draft(rig.store)
    draft.put(Memory("a" * 12, kind, text.lstrip("!"), evidence=evidence, sources=[Source("a" * 12)]))
    draft.commit("Fill", "remember")
    rig.app.add_workspace(rig.project)
    rig.app.write_rules()
    repeats, harmless = CASES[text]
    assert [command for command in repeats + harmless if chat().run(command, has_run=False)] == repeats


@pytest.mark.parametrize("editor", ["cursor", "claude", "codex"])
def test_it_is_one_line_once_even_if_the_rules_have_it(rig, chat, editor):
    for text in (PNPM, "The registry mirror rejects its requests, so never run npm."):
        changes.remember(rig.app, rig.project, text)
    one = chat(editor)
    one.start()
    warning = one.run("npm install", has_run=editor == "cursor")
    assert "npm" in warning and "\n" not in warning
    assert one.run("npm install") == one.run("npm ci", has_run=False) == ""
    one.compact()
    assert warning in one.run("npm ci")
    assert chat("claude", cursor_version="3.32.24").run("npm ci", has_run=False) == ""


def test_a_ban_keeps_to_its_folder_and_yields_to_a_projects_choice(rig, chat):
    (rig.cwd / "web").mkdir()
    changes.remember(rig.app, rig.project, "Never run yarn.", files=[Path("web")])
    changes.remember(rig.app, rig.project, "Never use pip.", everywhere=True)
    assert chat().run("pip install x") and chat().run("cd web && yarn") and not chat().run("yarn")
    changes.remember(rig.app, rig.project, "The deploy script needs pip for its wheels.")
    assert not chat().run("pip install x")


def test_codex_gets_a_fix_if_its_rollout_says_that_the_command_failed(rig, chat):
    error = "ModuleNotFoundError: No module named 'yaml'"
    runs = [("pytest", error, 1), ("uv add pyyaml", "", 0), ("pytest", "3 passed", 0)]
    rig.say(
        "Run the tests.", "Done.", [dict(zip(("shell", "output", "exit"), run, strict=True)) for run in runs]
    )
    rollout = rig.folder / "rollout.jsonl"
    rollout.write_text(
        "".join(json.dumps({"id": f"call{code}", "exit_code": code}) + "\n" for code in (0, 1))
    )
    (rig.cwd / "old.log").touch()

    def told(command, call):
        return chat("codex").run(command, tool_response=error, tool_use_id=call, transcript_path=str(rollout))

    assert told("pytest", "call0") == told("cat old.log", "unknown") == ""
    assert "uv add pyyaml" in told("pytest", "call1") and "uv add pyyaml" in told("pytest", "unknown")

    # A pipe hides the exit code from every editor.
    assert "uv add pyyaml" in told("pytest 2>&1 | tail", "call0")
    assert "uv add pyyaml" in chat().run("pytest 2>&1 | tail", tool_response={"stdout": error})
    assert chat().run("cat old.log 2>&1 | tail", tool_response={"stdout": error}) == ""


def test_a_long_memory_makes_a_short_warning(rig, chat):
    changes.remember(rig.app, rig.project, "Never run npm. " + "Its lock file differs from ours. " * 20)
    assert 400 < len(chat().run("npm ci")) <= 600
