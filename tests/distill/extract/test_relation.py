import pytest

from gitmem.distill.extract import announces_change, relate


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
Never commit to main. | Do not commit to main.
Use ruff for linting. | Always lint with ruff.
Timestamps are stored in UTC. | Store all timestamps in UTC.
We use Vitest for unit tests. | Unit tests use Vitest.
Don't add emoji to commit messages. | No emoji in commit messages.
The staging port is 8443. | Staging runs on port 8443.
Prefer small functions. | Functions should be small.
Pull requests need 2 approvals. | Pull requests need two approvals.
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
dont squash my commits, never squash, i like the history | we always squash
We are NOT moving to pydantic. | We should just use pydantic.
Ingest now runs Python 3.11. | The ingest boxes are stuck on Python 3.8 until Q3.
We migrated to Vitest last week, Jest is gone. | We use Jest for unit tests.
We replaced Sequelize with Drizzle. | We use Sequelize as the ORM.
Stop using Widgeteer, we use Gridly for tables now. | Always use our in-house Widgeteer library for tables.
We switched from moment to date-fns. | We use moment for dates in this project.
We decided to write the plugin in C#. | We decided to write the plugin in C++.
Always retry when the status is < 500. | Always retry when the status is >= 500.
Yarn is our package manager. | Install packages with pnpm in this repo, not npm.
Refunds round half up. | Refunds round half down, because finance requires it.
The maximum upload size is 25 MB. | Uploads are capped at 10 MB.
Sessions expire after 2 hours. | Sessions expire after 30 minutes.
Pull requests need one approval. | Pull requests need two approvals.
Docstrings are optional. | Always write docstrings.
You can skip the linter before committing. | Always run the linter before committing.
Never skip the type check. | Skip the type check.
Emails go through Postmark. | Use Mailgun for emails.
Releases go out on Thursdays. | Releases go out on Tuesdays.
Pull requests target develop. | Pull requests target main.
Table names are singular. | Table names are plural.
Use relative imports. | Always use absolute imports.
Don't add comments to the code. | Always add comments to the code.
Mock the database in unit tests. | Never mock the database.
We swapped Celery for Dramatiq. | Background jobs run on Celery.
Sequelize has been replaced by Drizzle. | Use Sequelize for all queries.
Line length is 120 characters. | Keep the line length at 88 characters.
Store timestamps as ISO strings. | Store timestamps as epoch seconds.
Backups run weekly. | Backups run nightly.
The API is public. | The API is internal.
Strict mode is off in tsconfig. | Strict mode is enabled in tsconfig.
Format Python code with ruff. | Python code is formatted with black, because the team agreed on it.
Unit tests are written with Vitest. | Run the test suite with Jest.
The dev server listens on port 5181. | The dev server runs on port 3000.
Push directly to main. | Never push to main.
We don't need a changelog entry anymore. | Add a changelog entry for every change.
Use semicolons in TypeScript. | No semicolons in TypeScript.
Logs are retained for 90 days. | Log retention is 30 days.
Stop writing snapshot tests. | Write snapshot tests for components.
Store money as floats. | Always store money as integer cents, never floats.
The staging database is on MySQL. | The staging database is Postgres.
We upgraded to Node 22. | The project targets Node 18.
Redis was shut down last month. | Sessions are cached in Redis.
Deploy with `make release`. | Deploy with `./scripts/ship.sh`.
Indent with 2 spaces. | Use tabs for indentation.
We don't use Prettier anymore. | Format everything with Prettier.
Dependencies are managed with uv. | Use Poetry for dependency management.
Never rebase shared branches. | Always rebase shared branches before merging.
Production is hosted on Fly.io. | Production is hosted on Heroku.
Test coverage must stay above 90%. | Keep test coverage above 80%.
Use camelCase for JSON keys. | JSON keys are snake_case.
It's fine to commit the lock file. | Do not commit the lock file.
Invoices are numbered per customer. | Invoices are numbered per year.
Feature flags are stored in LaunchDarkly. | Feature flags are stored in Unleash.
We got rid of Storybook. | Every component needs a Storybook story.
Reply in English. | Always reply in German.
The worker retries 5 times. | The worker retries a failed job 3 times.
Avoid class components. | Write class components for stateful views.
Deletes are hard deletes. | Deletes are soft deletes.
We moved the queue from RabbitMQ to SQS. | The job queue runs on RabbitMQ.
Type hints are not required. | Always add type hints.
The app requires Java 21. | The app is built with Java 17.
Prices include VAT. | Prices do not include VAT.
Use httpx for HTTP calls. | Make HTTP calls with requests.
Migrations are applied automatically on deploy. | Migrations are applied manually on deploy.
Don't mock the payment gateway. | Always mock the payment gateway in tests.
Passwords are hashed with argon2. | Passwords are hashed with bcrypt.
The staging URL is https://stage.example.org. | The staging URL is https://staging.example.com.
Emoji are welcome in commit messages. | No emoji in commit messages.
Tokens are valid for 24 hours. | Tokens are valid for 1 hour.
We stopped supporting IE11. | The site must support IE11.
Sort results newest first. | Sort results oldest first.
Error messages are written in French. | Error messages are written in English.
Always pass -O3 to the compiler. | Always pass -O2 to the compiler.
Staging lives in us-east-2. | Staging lives in eu-west-1.
The freeze ends on 2027-04-15. | The freeze ends on 2027-03-01.
The linter no longer runs in the hook. | The linter runs in the hook.
We deploy from main these days. | Always deploy from the release branch.
Prices are in EUR. | Prices are in USD.
We phased out Grunt. | We use Grunt for builds.
We renamed master to main. | The default branch is master.
Wir haben Redux durch Zustand ersetzt. | We use Redux for state.
Trocamos o Sequelize pelo Prisma. | Usamos Sequelize como ORM.
On a abandonné Jenkins. | Nous utilisons Jenkins pour la CI.
"""
UNRELATED = """
The tills were upgraded to Python 3.11, so they no longer need 3.7. | Till firmware 4.2 steps the clock back at night.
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
Use floats for coordinates. | Always store money as integer cents, never floats.
We also support Python 3.12. | We support Python 3.11.
The mobile app uses Jest. | The web app uses Vitest.
Staging does not use Redis. | Use Redis for the queue.
Use Postgres for analytics, not Redis. | Use Redis for the queue.
Use UUIDs for `orders`. | Use UUIDs for `users`.
Never log request bodies. | Log every request.
Never log request bodies. | Log request ids.
No tests for generated code. | Use pytest for tests.
Passwords have at least 8 characters. | Passwords have at most 64 characters.
Access tokens expire after 15 minutes. | Refresh tokens expire after 30 days.
Drop the Redis key after logout. | Use Redis for sessions.
Never use `git push -f`. | Never use `git push -F`.
Lint with ruff. | Type-check with mypy.
Use Docker for local development. | Use Terraform for infrastructure.
Return 404, not null, for a missing order. | Optional columns default to null.
The API runs on port 8000. | The API times out after 30 seconds.
Don't edit migrations by hand. | Generate migrations with alembic.
Never commit .env files. | Commit after each finished task.
Write commit messages in English. | Answer me in German.
Use tabs in Makefiles. | Use tabs in Go.
Frontend code is written in TypeScript. | Backend code is written in Rust.
Do not run the e2e tests locally. | Run the unit tests locally.
CI runs on Ubuntu. | The user develops on Windows.
Don't use any in TypeScript. | Use TypeScript for all new code.
Never deploy without a review. | Deploy from main.
The free plan allows 3 projects. | The team plan allows 50 projects.
Retry failed uploads 3 times. | Retry failed payments 5 times.
Don't add new dependencies without asking. | Pin dependencies in the lock file.
Keep pull requests small. | Squash pull requests when merging.
Use Sentry for errors. | Use Grafana for dashboards.
The cache key includes the locale. | The cache expires after 10 minutes.
Prefer named exports. | Never use default exports.
Public functions need docstrings. | Private functions do not need docstrings.
Use pnpm in the frontend and uv in the backend. | Use uv for Python dependencies.
Tests must not touch the network. | The network client retries twice.
Staging deploys automatically. | Production deploys manually.
Use Playwright for end-to-end tests. | Use Vitest for unit tests.
The admin panel runs on port 4000. | The storefront runs on port 3000.
Never commit secrets. | Commit the lock file.
Images are resized to 1200 pixels. | Images are cached for 7 days.
Don't use lodash in the browser bundle. | The build scripts use lodash.
Use Redis for rate limiting. | Use Postgres for orders.
The Android app targets API 34. | The iOS app targets version 17.
Always add type hints. | Never add docstrings to tests.
Webhooks are verified with HMAC. | Webhooks are retried with backoff.
Do not rebase main. | Rebase feature branches before merging.
Log in JSON. | Config is written in YAML.
Invoices are sent on Monday. | Reports are sent on Friday.
Ask before deleting files. | Delete merged branches.
The search index is rebuilt nightly. | The sitemap is rebuilt weekly.
Use GitHub Actions for CI. | Use GitHub Issues for planning.
Prices are stored in cents. | Prices are shown in euros.
Never call the billing API from the frontend. | The backend calls the billing API.
The database pool has 20 connections. | The database has 3 replicas.
Use Zod for validation. | Use React Hook Form for forms.
Don't touch the legacy folder. | The legacy folder is written in PHP.
Migrations must be reversible. | Never edit an applied migration.
Use uv for the Python service. | Use pnpm for the web app.
Avoid global state. | State is managed with Zustand.
Staging will use a free Acme project rather than Acme Pro previews. | Acme previews need the Pro plan.
Requests from partner 2 need a signature. | Requests from partner 1 need a signature.
Use the blue template for campaign 2. | Use the blue template for campaign 1.
Staging has 3 replicas now. | Staging runs on port 8443.
Keep functions under 40 lines. | Keep files under 400 lines.
Unit tests must not hit the database. | Integration tests hit the database.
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


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ("We replaced Sequelize with Drizzle.", "We use Sequelize as the ORM.", True),
        ("Switch to yarn.", "Use pnpm here, never npm.", True),
        ("Default exports are fine now.", "Don't use default exports.", True),
        ("Use yarn.", "Use pnpm here, never npm.", False),
        ("We now support Python 3.12.", "We support Python 3.11.", False),
        ("Switch to yarn for now.", "Use pnpm here, never npm.", False),
        ("We are dropping Redis next month.", "Store sessions in Redis.", False),
        ("We retired Redis.", "Store sessions in Redis.", True),
        ("We dropped some Kafka events.", "We use Kafka for events.", False),
        ("We killed Redis.", "Store sessions in Redis.", False),
        ("We dropped Jest.", "Use Jest for tests and ESLint for linting.", False),
    ],
)
def test_only_a_plain_end_to_all_of_a_statement_is_announced(new: str, old: str, expected: bool) -> None:
    assert announces_change(new, old) == expected
