import pytest

from gitmem.distill.extract import relate


def pairs(table: str) -> list[list[str]]:
    return [line.split(" | ") for line in table.strip().splitlines()]


SAME = """
Use pnpm, never npm. | Use pnpm here, never npm.
Always use pnpm instead of npm. | Use pnpm here, never npm.
Use pnpm for installing packages, not npm. | Use pnpm here, never npm.
Use pnpm. | Use pnpm here, never npm.
Don't use npm, use pnpm. | Use pnpm here, never npm.
Never use npm. | Use pnpm here, never npm.
Money is stored as integer cents, not floats. | Always store money as integer cents, never floats.
Keep amounts in integer cents. | Always store money as integer cents, never floats.
Staging listens on port 8443. | Staging runs on port 8443.
Do not push to main. | Never push directly to main.
Run the linter before you commit. | Always run the linter before committing.
We chose Postgres for the queue. | Use Postgres for the queue, because enqueue is transactional.
I prefer tabs over spaces. | Use tabs, not spaces.
时间戳一律用UTC存储。 | 我们决定所有时间戳都用UTC存储，因为对账差了一天。
Используй pnpm, а не npm. | Всегда используем pnpm вместо npm.
"""
REVERSES = """
Switch to yarn. | Use pnpm here, never npm.
Use npm, never pnpm. | Use pnpm here, never npm.
Use yarn instead of pnpm. | Use pnpm here, never npm.
We are switching from pnpm to yarn because the CI image ships it. | Always use pnpm for installing packages.
Staging runs on port 9443. | Staging runs on port 8443.
Staging now runs on port 9443. | Staging runs on port 8443.
The timeout for service A is 9 s. | The timeout for service A is 5 s.
Use spaces for indentation. | Use tabs for indentation.
Never use default exports. | Always use default exports.
Use default exports. | Don't use default exports.
Use Postgres for the queue. | Use Redis and RQ for the job queue, because we already run Redis.
Stop using Tailwind. | Use Tailwind for styling.
Replace moment with dayjs. | Use moment for dates.
Switch to Resend for emails. | Use Mailgun for emails.
We decided to use Resend for emails. | We decided to use Mailgun for emails.
The default branch is trunk. | The default branch is develop.
We no longer squash commits. | Always squash commits.
Store timestamps in local time, not UTC. | Store timestamps in UTC.
改用 yarn。 | 用 pnpm，不要用 npm。
Переходим на yarn. | Всегда используй pnpm, а не npm.
"""
UNRELATED = """
The timeout for service B is 9 s. | The timeout for service A is 5 s.
The timeout for service B is 5 s. | The timeout for service A is 5 s.
Production runs on port 443. | Staging runs on port 8443.
Worker 2 listens on port 81. | Worker 1 listens on port 80.
Service 2 uses the blue cluster. | Service 1 uses the blue cluster.
Use Redis for the cache. | Use Postgres for the queue.
Use yarn for the docs site. | Use pnpm here, never npm.
Use uv, never pip. | Use pnpm, never npm.
Never deploy on Friday. | Deploy with Helm.
Never deploy on Friday. | Never deploy on Monday.
Never push to main. | Never push to release.
Never commit secrets. | Always commit the lock file.
Never mock the database. | Mock the payment gateway in tests.
Use tabs in makefiles. | Use spaces in Python files.
Always run the linter before committing. | Always run the tests before committing.
Tests must not use the network. | Use pytest for tests.
Don't use Redis for sessions. | Use Redis for the job queue.
Move the cache to Memcached. | Use Redis for the job queue.
Store money as integer cents. | Round only the total, never each line.
Use pnpm with a frozen lock file. | Use pnpm.
Use Playwright for tests. | Use factories for tests.
Never log passwords. | Log every request as JSON.
Drop the legacy table. | Never drop the users table.
Do not use classes in the parser. | Use classes.
We chose Kafka. | We chose Postgres.
We are switching from Jest to Vitest. | The problem was that Jest cached an old transform.
We are dropping Redis for the cache. | Use Redis for the job queue.
日志都用英文。 | 注释都用中文。
"""


@pytest.mark.parametrize(("new", "old"), pairs(SAME))
def test_the_same_in_other_words(new: str, old: str) -> None:
    assert relate(new, old) == "same"


@pytest.mark.parametrize(("new", "old"), pairs(REVERSES))
def test_a_reversal(new: str, old: str) -> None:
    assert relate(new, old) == "reverses"


@pytest.mark.parametrize(("new", "old"), pairs(UNRELATED))
def test_rules_that_share_a_topic_both_stay(new: str, old: str) -> None:
    assert relate(new, old) == "unrelated"
