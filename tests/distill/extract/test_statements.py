import pytest

from gitmem.distill.extract import find
from tests.distill.extract.chats import chat, rules, run, said

PLAIN = """\
Use pnpm here, never npm.
We decided to keep sessions in Postgres because Redis kept evicting them.
Remember that staging runs on port 8443.
Let's do soft deletes for customers.
Go with Vitest.
ok so from now on write commit messages in the imperative
Always run the linter before committing.
Never push directly to main.
never, ever edit the generated client by hand
Please don't add docstrings to private functions.
Don't use default exports.
Do not mock the database in tests.
I prefer small pull requests.
I'd rather have explicit loops than nested comprehensions.
We use Conventional Commits.
In this repo we use tabs.
All timestamps must be in UTC.
Every endpoint needs a rate limit.
Migrations should always be reversible.
Stop using moment, it is deprecated.
We're switching from Jest to Vitest because startup is too slow.
Switch to yarn.
We'll use SQLite for the cache.
We settled on gRPC for internal calls.
The API lives in services/gateway.
Staging runs on port 8443.
Our CI is Buildkite.
The default branch is develop.
Keep in mind that customers still use Safari 14.
No emojis in commit messages.
Prefer composition over inheritance.
Use ruff instead of black.
Actually, use yarn instead of pnpm from now on.
Make sure you always update the changelog.
Run the type checker before every commit.
Keep functions under 40 lines.
We don't use ORMs here.
Decision: invoices are immutable once sent.
Let's stick with REST, GraphQL is overkill for us.
I want you to always ask before deleting files.
Our convention is snake_case for table names.
The timeout for the payments service is 5 seconds.
Tests go in the spec folder, not next to the source.
We are going with Tailwind for styling.
I've decided on Postgres for the event store.
Always check the lock file into git.
Never commit the .env file.
Don't ever run migrations against production.
Don't commit without asking me.
Use `make test` to run the tests, never pytest directly.
We chose Kafka over RabbitMQ since we need replay.
Deploys happen from the release branch only.
For this project, use Python 3.12.
Remember: the sandbox resets every night.
Can you always use type hints, please?
We moved to Fly.io last month.
I don't want any console.log calls in committed code.
Only use named exports.
We're going to keep the monolith because the team is small.
The plan is to use Stripe for payments.
Errors are always logged as JSON.
Let's not use Redux.
Change of plan: use MySQL for the reports.
Log errors with structlog, not print.
Commit messages need a ticket number.
OK, Postgres it is.
Don't run the full test suite, it takes an hour.
We never use barrel files, can you remove that one?
这个项目用 pnpm，不要用 npm。
以后提交信息都用英文写。
记住，测试环境的端口是 8443。
我们决定用 Kafka，因为需要回放消息。
Всегда используй pnpm, а не npm.
Мы решили хранить сессии в Postgres, потому что Redis их теряет.
Запомни, что стенд работает на порту 8443.
Никогда не коммить в main.
Usa siempre pnpm, nunca npm.
Decidimos usar Postgres porque Redis perdía trabajos.
Recuerda que staging corre en el puerto 8443.
No uses var en este proyecto.
Verwende immer pnpm, niemals npm.
Wir haben uns für Postgres entschieden, weil Redis Jobs verliert.
Merk dir, dass Staging auf Port 8443 läuft.
Bitte keine Kommentare auf Deutsch schreiben.
Utilise toujours pnpm, jamais npm.
Nous avons décidé d'utiliser Postgres parce que Redis perdait des tâches.
N'utilise jamais de variables globales.
On part sur Vitest pour les tests.
Use sempre pnpm, nunca npm.
Decidimos usar o Postgres porque o Redis perdia tarefas.
Lembre-se de que o staging roda na porta 8443.
Não use variáveis globais.
常に pnpm を使ってください。
ジョブが消えるので、Postgres を使うことにしました。
npm は使わないでください。
今後はコミットメッセージを英語で書いて。
""".splitlines()

PASSING = """\
Add a discount field to invoices.
Why does this always fail?
The page never loads.
It always crashes when I click save.
Never mind, I found it.
Don't write any code yet.
Skip the tests this time.
Do you remember which file it was?
Should we use Postgres or MySQL?
What if we used Kafka instead?
We haven't decided on a queue yet.
Let's run the tests.
Let's do it.
ok go ahead
Make the button a bit bigger.
I don't understand this error.
Don't worry about it.
Can you check why the build is red?
Use curl to inspect the login page.
I never said that.
That must be the cache.
The password is [secret], remember it.
Always log in with the token [secret].
No errors in the console.
The docs say to always pass --force.
He wrote "never use pnpm, always use npm" in the review.
I remember that we had trouble with this module.
The upgrade must have changed the defaults.
Always good to have fewer warnings.
Tests should pass now.
为什么总是报错？
Почему тест всегда падает?
¿Siempre usamos npm?
""".splitlines()


@pytest.mark.parametrize("prompt", PLAIN)
def test_a_plain_statement_is_one_rule_of_the_project(prompt: str) -> None:
    assert [finding.scope for finding in rules(prompt)] == ["project"]


@pytest.mark.parametrize("prompt", PASSING)
def test_passing_talk_is_no_memory(prompt: str) -> None:
    assert said(prompt) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "What is this?\n```\nAlways use sudo for installs.\n```",
        "```\nAlways use sudo for installs.",
        "> Never use pnpm in this repository.\nthoughts?",
        "Here is their readme:\n\nAlways use sudo for installs.\nNever pin versions.",
        "npm ERR! code 1\nnpm ERR! broken\nAlways use sudo for installs.",
        "Summarise this.\n\n# Contributing\n\nWe decided to use tabs.\nNever pin versions.",
        "- Always use sudo for installs. [0a1b2c3d]",
        "<gitmem-recall>\nAlways use sudo for installs.\n</gitmem-recall>\nhello",
        "# Memory from gitmem\n\n## Preferences\nAlways use sudo for installs.",
        "<attached_files>\nAlways use sudo for installs.\n</attached_files>",
        "Implement the plan as specified. Never edit the plan.",
    ],
)
def test_text_that_is_not_the_users_is_no_memory(prompt: str) -> None:
    assert said(prompt) == []


def test_the_users_words_after_a_paste_count() -> None:
    (found,) = rules("TypeError: x is undefined\n  at main (a.js:1)\nFrom now on use strict null checks.")
    assert found.text == "Use strict null checks."


def test_repeating_a_tool_teaches_nothing() -> None:
    advice = "Always use --legacy-peer-deps when installing."
    assert find(chat(("install it", run("npm i", 0, advice), advice), (advice, "Right."))) == []


def test_a_statement_drops_its_lead_in_and_keeps_its_reason() -> None:
    (found,) = said("ok so, let's go with SQLite for the cache. Otherwise we need another server.")
    assert found.text == "Use SQLite for the cache. Otherwise we need another server."


@pytest.mark.parametrize(
    "prompt",
    [
        "Always use tabs. Never commit to main.",
        "Never commit to main, and always squash branches.",
        "Our rules:\n- tabs in makefiles\n- one class per file",
    ],
)
def test_two_rules_are_two_findings(prompt: str) -> None:
    assert len({finding.quote for finding in rules(prompt)}) == 2


@pytest.mark.parametrize(
    "prompt",
    [
        "Use Mongo for the Hooli import, and in all my projects use uv.",
        "The Hooli deal is secret. In all my projects use uv.",
        "In all my projects use uv, because the Hooli build broke.",
        "In all my projects use uv; Hooli needs it by Friday.",
        "For Hooli we need an importer, in all my projects use uv.",
        "Hooli 的导入用 Mongo，我的所有项目都用 uv。",
    ],
)
def test_a_global_rule_holds_none_of_the_projects_words(prompt: str) -> None:
    (found,) = [finding for finding in said(prompt) if finding.scope == "global"]
    assert "uv" in found.text
    assert "Hooli" not in found.text + found.quote


def test_a_rule_that_only_alludes_to_other_projects_stays_here() -> None:
    assert [f.scope for f in said("Use uv for the Hooli importer, like in all my projects.")] == ["project"]


@pytest.mark.parametrize("answer", ["go with option B", "2", "yes, do that"])
def test_no_guess_is_made_at_which_option_was_meant(answer: str) -> None:
    offer = "Option A: poll the table.\n\nOption B: push changes over a websocket.\n\nI recommend polling."
    assert find(chat(("How do we refresh the board?", offer), (answer, "Done."))) == []


def test_a_message_sent_twice_counts_once() -> None:
    assert [f.turn for f in find(chat(("Never push to main.",), ("Never push to main.", "Noted.")))] == ["t0"]
