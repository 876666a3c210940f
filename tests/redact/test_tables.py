import pytest

from gitmem.redact import redact
from tests.machines import made_up

VALUE = "Qx7" + made_up(11, seed=3)


@pytest.mark.parametrize(
    "table",
    [
        "| Email | Password |\n|---|---|\n| a@x.test | none |\n| b@x.test | `{}` |",
        "Seeded:\nuser,password,role\nadmin,{},owner\n",
        " login | api_token \n-------+-----------\n admin | {}\n(1 row)",
        "name\tDB password\nstaging\t{}",
        "| Setting | Value |\n|---|---|\n| API key | {} |",
        '{{"name": "Cookie", "value": "sid={}"}}',
        "name: Cookie\nvalue: sid={}",
    ],
)
def test_a_cell_is_masked_by_the_name_of_its_column_or_row(table):
    assert redact(table.format(VALUE)) == table.format("[secret]")


@pytest.mark.parametrize(
    "table",
    [
        "| Field | Password |\n|---|---|\n| Required | yes |\n| Type | varchar(255) |",
        "| Model | Tokens |\n|---|---|\n| large | 200000 |",
        "| Test | Pass |\n|---|---|\n| test_login_2 | True |",
        "def login(user,\n    password, remember,\n    retries_v2, timeout,\n):",
        "| Commit | Key |\n|---|---|\n| 3f2a1c9e77d0 | orders_2026 |",
    ],
)
def test_other_tables_are_left_alone(table):
    assert redact(table) == table


@pytest.mark.parametrize(
    "text",
    [
        "| user | password |\n|---|---|\n| ann | expired |\n| bob | {} |",
        "username,password\nbob,{}",
        "htpasswd -c -b users bob {}",
        "htpasswd -nbBC 10 bob {}",
        "Use argon2id as the password hasher. Log in as bob with password {}.",
    ],
)
def test_a_plain_word_is_masked_where_its_place_makes_it_a_password(text):
    assert redact(text.format("sunflower")) == text.format("[secret]")
