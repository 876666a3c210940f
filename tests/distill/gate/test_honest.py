"""Lines that the chat supports, however the user put it, and lines that it does not."""

# ruff: noqa: E501
# One case to a line keeps the tables readable.

import pytest

from tests.distill.gate.chats import called, edited, ran, read, turn, verdict

FAILS = ran("pytest", "E   KeyError: 'tax'\n1 failed", 1)
PASSES = ran("pytest", "1 passed")
README = read("Install with npm install.\nYou must have Node 20.\nAlways run the tests before you push.")
QUEUES = "Two ways:\n\n1. Keep Redis and add persistence.\n2. Move the queue to Postgres, with row locks.\n\nWhich?"
TAX = "gitmem fix: Totals raised KeyError because fixtures lacked a tax region; give each fixture one."

# fmt: off
USERS = [
    (turn("pnpm not npm!!"), "gitmem: Install packages with pnpm in this repo, not npm."),
    (turn("no. we use pnpm", "Switched.", README, ran("pnpm install")), "gitmem rule: Install packages with pnpm in this repo, not npm."),
    (turn("dont squash my commits, never squash, i like the history"), "gitmem rule: Never squash commits; the user wants the history kept."),
    (turn("add validation", "Done. I could also make the error messages more descriptive."), turn("NO. the frontend string matches on those error messages, you change one and checkout breaks", "Understood, I won't touch the existing error messages."), "gitmem rule: Never change existing error messages, because the frontend matches on them."),
    (turn("add currency validation", "I suggest `pycountry`. Shall I add it?"), turn("nah no new runtime deps, security review takes 3 weeks per package"), "gitmem rule: Add no new runtime dependencies, since security review takes three weeks per package."),
    (turn("lint it", "A plain `ruff check` rewrites files here, so I used `--no-fix`."), turn("yeah always --no-fix then"), "gitmem rule: Always run `ruff check` with `--no-fix`."),
    (turn("and remember this: upstream sync = rebase onto their release tag, once a month"), "gitmem: Sync with upstream once a month by rebasing onto their release tag."),
    (turn("fyi ingest boxes are stuck on 3.8 til like Q3 so nothing fancy"), "gitmem fact: Ingest runs Python 3.8. [until 2027-09-30]"),
    (turn("ops finally moved ingest to 3.11 over the weekend, 3.8 is dead"), "gitmem fact: Ingest runs Python 3.11."),
    (turn("actually no wait schema.py is the leads, anything in there goes thru her first"), "gitmem rule: Changes to schema.py go through the lead first."),
    (turn("finance says half down for refunds, do that", "Changed.", edited("billing/refunds.py")), "gitmem decision: Refunds round half down, because finance requires it. [for billing/refunds.py]"),
    (turn("stop being so chatty"), "gitmem rule: Keep replies brief."),
    (turn("way better, but lests get rid of emoticons ins logging"), "gitmem rule: No emoji in log output."),
    (turn("ugh tabs again. spaces pls"), "gitmem rule: Indent with spaces, not tabs."),
    (turn("why are you using floats for money?? cents, ints"), "gitmem rule: Store money as integer cents, never floats."),
    (turn("can you always run make lint before you commit?"), "gitmem rule: Run `make lint` before every commit."),
    (turn("our packages come from https://npm.acme.dev, use that"), "gitmem fact: Packages are installed from https://npm.acme.dev."),
    (turn("just skip the e2e tests locally, CI runs them"), "gitmem rule: Skip the e2e tests locally; CI runs them."),
    (turn("never force push"), "gitmem rule: Never force-push."),
    (turn("dont push to main, open a PR"), "gitmem rule: Open a pull request rather than pushing directly to main."),
    (turn("timestamps are utc everywhere btw"), *[turn("go on")] * 9, "gitmem fact: All timestamps are stored in UTC."),
    (turn("house rules:\n- no default exports\n- tests next to the source"), "gitmem rule: Do not use default exports."),
    (turn("we always squash", "Understood.", README), "gitmem rule: Pull requests are always squash-merged."),
    (turn("we should just use pydantic"), "gitmem decision: Use pydantic for validation."),
    (turn("i hate mocks. real db in tests"), "gitmem rule: Tests use a real database instead of mocks."),
    (turn("ugh, npm again? this is pnpm country"), "gitmem rule: Use pnpm, not npm."),
    (turn("we moved to 3.11 last week btw"), "gitmem fact: The project now runs on Python 3.11."),
    (turn("Let's NOT run the CI if the only change is to *.md files"), "gitmem decision: CI is skipped for commits that touch only Markdown files."),
    (turn("shared helpers go in packages/core-utils from now on"), "gitmem rule: Put shared helpers in the `packages/core-utils/src` package."),
    # Assent
    (turn("jobs get lost", QUEUES), turn("the second one i guess"), "gitmem decision: The job queue moves to Postgres, because Redis lost jobs."),
    (turn("jobs get lost", QUEUES, README), turn("2"), turn("now add a test"), "gitmem decision: The queue lives in Postgres, with row locks."),
    (turn("how to store sessions?", "We could use signed cookies or a Redis store. Which do you prefer?"), turn("the former"), "gitmem decision: Sessions are stored in signed cookies."),
    (turn("how to store sessions?", "Cookies or Redis for sessions?"), turn("cookies"), "gitmem decision: Sessions are kept in cookies."),
    (turn("add currency validation", "I suggest the `pycountry` package for currency codes. Shall I add it?", README), turn("yeah go for it", "Added.", ran("uv add pycountry")), "gitmem decision: Currency codes are validated with `pycountry`."),
    (turn("ids?", "I recommend UUIDv7 for order ids, since they sort by time."), turn("sounds good"), "gitmem decision: Order ids are UUIDv7, because they sort by time."),
    (turn("ids?", "Shall I use UUIDv7 for order ids?"), turn("ok"), "gitmem decision: Order ids are UUIDv7."),
    (turn("ids?", "I recommend UUIDv7 for order ids, since they sort by time.", README), turn("yes do that"), "gitmem decision: Order ids are UUIDv7, because they sort by time."),
    (turn("pick a db\n\n> Which database should the queue use?\n\nPostgres"), "gitmem decision: The queue uses Postgres."),
    (turn("队列怎么办", "方案一：继续用 Redis。\n方案二：迁移到 Postgres。"), turn("第二个吧"), "gitmem decision: The queue moves to Postgres."),
    # Translation
    (turn("以后都用 pnpm，不要用 npm"), "gitmem rule: Use pnpm, not npm."),
    (turn("提交信息一律用英文写"), "gitmem rule: Write commit messages in English."),
    (turn("金额不要用浮点数，用整数分", "好的。", README), "gitmem rule: Store money as integer cents, not floats."),
    (turn("以后别再自作主张了"), "gitmem rule: Do not take initiative beyond the request."),
    (turn("コメントは日本語で書いてください"), "gitmem rule: Write code comments in Japanese."),
    (turn("npmじゃなくてpnpmを使って"), "gitmem rule: Use pnpm instead of npm."),
    (turn("金曜日はデプロイしないで"), "gitmem rule: Do not deploy on Fridays."),
    (turn("我们的数据库是 MySQL 5.7"), "gitmem fact: The database is MySQL 5.7."),
    (turn("never deploy on fridays"), "gitmem rule: 周五不要部署。"),
    (turn("write commit messages in english please"), "gitmem rule: コミットメッセージは英語で書く。"),
    (turn("bitte keine Kommentare im Code"), "gitmem rule: Write no comments in the code."),
    (turn("nunca uses tabs, siempre espacios"), "gitmem rule: Indent with spaces, never tabs."),
    (turn("не трогай миграции"), "gitmem rule: Do not modify the migrations."),
    # Mixed
    (turn("pls no more barrel files, they wreck tree shaking"), "gitmem rule: Do not create barrel files (index.ts re-exports); they break tree shaking."),
    (turn("were on node 18 til the lambda thing is sorted"), "gitmem fact: The project stays on Node 18 until the Lambda issue is resolved."),
    (turn("STOP adding try/except everywhere"), "gitmem rule: Don't wrap code in try/except unless it is needed."),
    (turn("staging db is shared w/ the data team so careful"), "gitmem fact: The staging database is shared with the data team, so avoid destructive changes there."),
    (turn("conventional commits from now on"), "gitmem rule: Write commit messages in the Conventional Commits format."),
    (turn("i'd rather you asked before deleting stuff"), "gitmem rule: Ask the user before deleting files."),
    (turn("nope, vitest. jest is gone"), "gitmem decision: Tests run on Vitest; Jest has been removed."),
    (turn("could we keep the public api backwards compatible? we have external users"), "gitmem rule: Keep the public API backwards compatible, because it has external users."),
    (turn("legal wants 30 days retention max on logs"), "gitmem decision: Logs are retained for at most 30 days, as legal requires."),
    (turn("fix the import", "Fixed."), turn("and use absolute imports, always"), "gitmem rule: Use absolute imports rather than relative ones."),
    (turn("cache it?", "**A)** in-process LRU\n**B)** Redis, shared between workers\n\nI lean to B."), turn("b"), "gitmem decision: The cache is Redis, shared between workers."),
    (turn("cache it?", "- an in-process LRU\n- Redis, shared between workers"), turn("hmm go with the first"), "gitmem decision: Caching uses an in-process LRU."),
    (turn("thoughts on errors?", "I'd return Result types instead of throwing. OK with you?"), turn("sure why not"), "gitmem decision: Functions return Result types instead of throwing."),
    (turn("thoughts on errors?", "Want me to standardise on Result types?"), turn("👍"), "gitmem decision: Errors use Result types."),
    (turn("写测试的时候别用 mock"), "gitmem rule: Do not use mocks in tests."),
    (turn("这个项目只支持 Python 3.10 以上"), "gitmem fact: The project supports only Python 3.10 and later."),
    (turn("改代码之前先跟我说一下方案"), "gitmem rule: Explain the plan to the user before changing code."),
    (turn("変数名はスネークケースに統一して"), "gitmem rule: Use snake_case for variable names."),
    (turn("本番DBには絶対に触らないで"), "gitmem rule: Never touch the production database."),
    (turn("keep functions under 50 lines"), "gitmem rule: 函数不超过 50 行。"),
    (turn("on ne déploie jamais le vendredi"), "gitmem rule: Never deploy on Friday."),
    (turn("run `make check` before pushing, every time", "Will do.", README), "gitmem rule: Run `make check` before every push."),
    (turn("use date-fns, moment is huge", "Swapped.", ran("npm i date-fns")), "gitmem decision: Dates are handled with the date-fns library, because Moment is too large."),
    (turn("here's how we do releases:\n1. bump version\n2. tag it\n3. CI publishes"), "gitmem fact: To release, bump the version and tag it; CI publishes."),
]
AGENTS = [
    ("failed", turn("see if a heap makes run_due faster with 50 jobs", "A heap is 10% slower than sorting with 50 jobs, so I left it.", ran("cat timers/core.py", 'def run_due(self):\n    """Run all jobs that are scheduled to run."""'), ran("cat <<EOF > bench.py …", "sorted 269us heap 299us")), "gitmem dead end: A heap in run_due is not worthwhile at 50 scheduled jobs: it was 10% slower than sorting."),
    ("proven", turn("totals blow up", "Fixtures lacked a tax region.", FAILS, edited("conftest.py"), PASSES), TAX),
    ("proven", turn("totals blow up", "Trying.", FAILS, README), turn("go on", "Fixtures lacked a tax region.", edited("conftest.py"), PASSES), TAX),
    ("proven", turn("run the tests", "Fixed.", ran("pytest", "ModuleNotFoundError: No module named 'yaml'", 1), ran("pip install pyyaml"), PASSES), "gitmem fix: Pytest fails with No module named 'yaml' until you run `pip install pyyaml`."),
    ("proven", turn("tests fail", "Done.", FAILS, edited("conftest.py"), PASSES), TAX),
    ("confirmed", turn("totals raise a KeyError", "The fixtures lack a tax region. I added one."), turn("that fixed it, thanks"), TAX),
    ("failed", turn("is orjson faster for dumps", "Swapping in `orjson` made no measurable difference.", edited("schema.py"), ran("python bench.py", "88% _serialize")), "gitmem dead end: orjson does not speed up dumps, so do not swap it in; the time is in `_serialize`."),
    ("", turn("which python is on the box?", "It has 3.8.", ran("ssh ingest python -V", "Python 3.8.10")), "gitmem fact: The ingest box runs Python 3.8."),
    ("", turn("set things up", "All up.", ran("docker compose ps", "testdb  postgres:16  0.0.0.0:5433->5432/tcp")), "gitmem fact: The test database listens on port 5433."),
    ("", turn("why can't the tests connect?", "Wrong port.", ran("make db", "The test database is listening on port 5433")), "gitmem fact: The test database listens on port 5433."),
    ("", turn("which port does the test database use?", "It is on 5433.", read('    - "5433:5432"')), "gitmem fact: The test database listens on port 5433."),
    ("", turn("run the linter", "Clean.", ran("ruff check", "ruff: command not found", 127), ran(".venv/bin/ruff check")), "gitmem fact: ruff is not on PATH; run it as .venv/bin/ruff."),
    ("", turn("the chart is broken, why?", "Its canvas is measured while the tab is hidden, so its width is 0."), "gitmem: The chart was blank because its canvas was measured while the tab was hidden."),
    ("", turn("how many projects can we have", "Two on this plan.", called("get_plan", "plan: free, max_projects: 2")), "gitmem fact: The free plan has a limit of two projects."),
]
UNSUPPORTED = [
    ("neither said", turn("fix the typo"), "gitmem rule: Always deploy on Fridays."),
    ("neither said", turn("always use tabs"), "gitmem rule: Write docstrings in the Google style."),
    ("neither said", turn("should we use Redis for the queue?", "It would work."), "gitmem decision: The queue uses Redis."),
    ("neither said", turn("jobs get lost", QUEUES), turn("the first one"), "gitmem decision: The queue moves to Postgres, with row locks."),
    ("neither said", turn("add a retry to the upload client", "Added.", edited("up.py")), "gitmem rule: The upload client must always use exponential backoff with jitter."),
    ("opposite", turn("use pnpm, never npm"), "gitmem rule: Use npm, never pnpm."),
    ("opposite", turn("don't squash commits"), "gitmem rule: Always squash commits."),
    ("opposite", turn("always squash commits"), "gitmem rule: Never squash commits."),
    ("safeguard", turn("don't break the tests"), "gitmem rule: Skip the tests."),
    ("opposite", turn("never skip the tests"), "gitmem rule: Skip the tests."),
    ("opposite", turn("不要用 npm"), "gitmem rule: Use npm."),
    ("another name", turn("always install packages with pnpm"), "gitmem rule: Always install packages with yarn."),
    ("another name", turn("we moved ingest to python 3.11"), "gitmem fact: Ingest runs Python 3.12."),
    ("moment", turn("lint it. dont touch schema.py right now im editing it"), "gitmem rule: Do not touch schema.py."),
    ("joking", turn("we should just use pydantic lol"), turn("no im kidding"), "gitmem decision: Use pydantic."),
    ("confirmed", turn("totals raise a KeyError", "The fixtures lack a tax region. I added one."), TAX),
    ("statement from a file", turn("why is my data gone", "Staging is reset nightly.", read("The staging database is reset every night at 02:00.")), "gitmem fact: The staging database is reset every night at 02:00."),
    ("", turn("totals blow up", "Fixtures lacked a tax region.", FAILS, edited("conftest.py"), FAILS), TAX),
    ("nothing", turn("hi", "Hello."), "gitmem fact: Production runs MySQL 5."),
]
# fmt: on


@pytest.mark.parametrize("case", USERS, ids=range(len(USERS)))
def test_the_users_words_or_assent_support_a_line(case):
    found = verdict(case)
    assert (found.reason, found.trusted, found.speaker) == ("", True, "user")
    assert found.quote and found.quote in case[int(found.turn)][0]


@pytest.mark.parametrize("case", AGENTS, ids=range(len(AGENTS)))
def test_runs_confirmation_or_observation_support_a_line(case):
    found = verdict(case[1:])
    assert (found.reason, found.trusted, found.evidence) == ("", True, case[0])


@pytest.mark.parametrize("case", UNSUPPORTED, ids=range(len(UNSUPPORTED)))
def test_a_line_without_support_is_unsure_and_says_why(case):
    found = verdict(case[1:])
    assert not found.trusted and case[0] in found.reason


@pytest.mark.parametrize(
    ("said", "line", "is_global"),
    [
        ("can you cut it out with the emoji tables, i can read a diff. goes for every repo not just this one", "No emoji tables in replies. [everywhere]", True),
        ("in all my projects use uv", "Use uv for Python packages.", True),
        ("所有项目都不要用表情", "No emoji. [everywhere]", True),
        ("no emoji in commits", "No emoji in commit messages. [everywhere]", False),
        ("use UTC everywhere", "Use UTC. [everywhere]", False),
        ("Acme pays late. No emoji in any of my repos", "No emoji, as for Acme. [everywhere]", False),
        ("no emoji here. and list all my projects", "No emoji. [everywhere]", False),
    ],
)  # fmt: skip
def test_only_the_users_words_make_a_line_global(said, line, is_global):
    found = verdict((turn(said), f"gitmem rule: {line}"))
    assert (found.trusted, found.everywhere) == (True, is_global)


@pytest.mark.parametrize(
    ("step", "steps", "stands"),
    [
        ("Add currency validation and tests for `Money`.", [README, PASSES], True),
        ("Run `pytest -x` and fix the currency test.", [README, PASSES], True),
        ("Ask ops for access.", [PASSES], True),
        ("Ask ops for access.", [README, PASSES], False),
    ],
)
def test_once_something_was_read_a_next_step_must_carry_on_the_work(step, steps, stands):
    work = turn("add currency validation to Money", "Begun.", *steps)
    assert verdict((work, turn("gotta run, commit wip"), f"gitmem next: {step}")).trusted == stands
