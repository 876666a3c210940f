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
Don't ever push to main. | Never push directly to main.
Remember to use pnpm. | Use pnpm here, never npm.
We use pnpm, not npm. | Always use pnpm instead of npm.
I told you, no default exports. | Don't use default exports.
Commit messages must be in English. | Write commit messages in English.
Timestamps are always UTC. | All timestamps must be in UTC.
Always add type hints. | Always use type hints.
Please always run the tests before you commit. | Run the tests before every commit.
Use tabs for indentation. | Indent with tabs.
Money is always integer cents. | Always store money as integer cents, never floats.
No emojis in commit messages. | Never put emojis in commit messages.
Our staging server runs on port 8443. | Staging runs on port 8443.
Stick with Vitest for tests. | We decided to use Vitest for tests because it is fast.
Never use mock mode in production. | We should NEVER be in mock mode in production.
Do not mock the database in tests. | Tests must never mock the database.
Always use pnpm in this repo, npm breaks the lockfile. | Use pnpm here, never npm.
The user prefers small pull requests. | I prefer small pull requests.
Keep functions short. | Functions should be short.
Usa pnpm, no npm. | Usa siempre pnpm, nunca npm.
Verwende pnpm statt npm. | Verwende immer pnpm, niemals npm.
Utilise pnpm, pas npm. | Utilise toujours pnpm, jamais npm.
用 pnpm，别用 npm。 | 这个项目用 pnpm，不要用 npm。
pnpm を使ってください。 | 常に pnpm を使ってください。
Use pnpm, não npm. | Use sempre pnpm, nunca npm.
"""
REVERSES = """
You can commit without asking now. | Never commit without asking.
Go back to npm. | Use pnpm here, never npm.
We're not using Redis anymore. | We use Redis for the queue.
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
We're moving from Mailgun to Postmark because of deliverability. | Use Mailgun for sending emails.
Use Postgres instead of MongoDB, because we need joins. | We decided to use MongoDB because the schema changes a lot.
Actually, use 4 spaces for indentation. | Use 2 spaces for indentation.
Let's go back to npm, pnpm breaks on the CI image. | Always use pnpm, never npm.
We no longer use Redis for sessions. | Store sessions in Redis.
Store sessions in Postgres from now on. | Store sessions in Redis.
Default exports are fine now. | Don't use default exports.
Write commit messages in German. | Write commit messages in English.
The rate limit is 200 requests per minute. | The rate limit is 100 requests per minute.
We deploy to Fly.io now, not Heroku. | We deploy to Heroku.
Drop Celery and use Dramatiq. | We chose Celery for background jobs.
Use Python 3.13. | Use Python 3.11.
Don't use Tailwind anymore, use CSS modules. | Use Tailwind for styling.
I changed my mind: use double quotes. | Always use single quotes.
Forget Kafka, we'll use SQS because it is managed. | We chose Kafka because we need replay.
Always add docstrings to private functions. | Don't add docstrings to private functions.
We chose offset pagination instead of cursor pagination. | Use cursor pagination for the list, offsets are too slow.
Use dayjs rather than moment. | We use moment for dates.
Always run migrations before tests. | Always run tests before migrations.
Cambiamos a yarn porque pnpm falla. | Usa siempre pnpm, nunca npm.
Wir wechseln von Jest zu Vitest. | Wir verwenden Jest für Tests.
On passe à yarn. | Utilise toujours pnpm, jamais npm.
Vamos migrar para yarn. | Use sempre pnpm, nunca npm.
yarn に切り替えます。 | 常に pnpm を使ってください。
我们不再用 Redis，队列改用 Postgres。 | 队列用 Redis。
Больше не используем Redis для очереди, переходим на Postgres. | Используем Redis для очереди.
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
Use Postgres for analytics. | Use Postgres for the queue.
Use SQLite for tests. | Use Postgres in production.
Use SQLite in tests. | We use Postgres.
The billing service runs on port 8001. | The search service runs on port 8002.
We decided to store audit17 in bucket17, because of cost. | We decided to store audit18 in bucket18, because of cost.
Always keep the report3 job on queue3. | Always keep the report4 job on queue4.
Module alpha must never import module beta. | Module gamma must never import module beta.
The retry limit for uploads is 3. | The retry limit for downloads is 5.
We decided to use Redis for rate limiting. | We decided to use Redis for sessions.
We decided to use library7 for feature7. | We decided to use library8 for feature8.
Use snake_case for Python functions. | Use camelCase for JavaScript functions.
Always write tests for new endpoints. | Never write tests for generated code.
Log errors to Sentry. | Log requests to stdout.
Use Jest for the mobile app. | Use Vitest for the web app.
Table orders keeps 30 days of data. | Table events keeps 90 days of data.
Never use npm in Docker builds. | Use npm for publishing.
Convention 12: handlers in module 12 return JSON. | Convention 13: handlers in module 13 return JSON.
The orders API uses version 2. | The users API uses version 3.
Alice owns the billing service. | Bob owns the search service.
Always use port 5001 for widget1. | Always use port 5002 for widget2.
Remember that error code 41 means a timeout. | Remember that error code 42 means a timeout.
Use Node 20 for the frontend. | Use Node 18 for the lambda.
订单服务的端口是 8001。 | 用户服务的端口是 8002。
Use Redis for the cache. | Never use Redis for the queue.
Prefer composition over inheritance. | Prefer functions over classes.
Always use transactions, never drop tables. | Always use transactions.
Always run the linter and never skip the type checks. | Always run the linter.
Always use pnpm, never commit the lock file. | Use pnpm.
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
