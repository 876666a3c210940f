import ipaddress
import re

from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from gitmem.viewer.actions import ACTIONS
from gitmem.viewer.guard import Guard
from gitmem.viewer.page_data import PAGES


def test_nothing_but_health_answers_without_the_token(served):
    memory = served.remember("The staging database is called kestrel.")
    heads = served.rig.heads()
    paths = ["/", "/events", "/static/viewer.js", "/api/projects", "/nowhere"]
    paths += [f"{at}/{page}" for page in PAGES for at in ("", "/api")]
    for token in ({}, {"token": ""}, {"token": served.token[:-1]}, {"token": "é" + served.token}):
        answers = [served.client.get(path, params=token) for path in paths]
        answers += [served.client.post(f"/api/{name}", params=token, json={"id": memory}) for name in ACTIONS]
        assert {answer.status_code for answer in answers} == {403}
        assert not any("kestrel" in answer.text or served.token in answer.text for answer in answers)
    assert served.rig.heads() == heads
    assert served.client.get("/health").json() == {"status": "ok"}
    assert (
        "kestrel"
        in served.client.get("/api/memories", headers={"Authorization": f"Bearer {served.token}"}).text
    )


def test_only_its_own_host_and_origin_are_answered(served):
    memory = served.remember("The staging database is called kestrel.")

    def status(**headers):
        return served.client.post(served.url("api/pin"), json={"id": memory}, headers=headers).status_code

    for host in ("example.test", "localhost.example.test", "127.0.0.1@example.test", "192.0.2.1", ""):
        assert status(Host=host) == 403
        assert served.client.get("/health", headers={"Host": host}).status_code == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:1", served.address + "0"):
        assert status(Origin=origin) == 403
    assert not served.rig.entry("kestrel").pinned
    assert status(Origin=served.address) == 200
    assert status(Host="LocalHost:9000", Origin="http://localhost:9000") == 200  # a forwarded port


def test_on_every_address_it_still_needs_the_token_and_refuses_other_names():
    client = TestClient(
        Guard(PlainTextResponse("A page"), "right", "0.0.0.0", ipaddress.ip_address("0.0.0.0"))
    )
    for host, token, code in [
        ("192.0.2.1:7463", "right", 200),
        ("[2001:db8::1]", "right", 200),
        ("192.0.2.1:7463", "wrong", 403),
        ("example.test", "right", 403),
    ]:
        assert client.get(f"/?token={token}", headers={"Host": host}).status_code == code


def test_only_a_post_changes_memory(served):
    memory = served.remember("The staging database is called kestrel.")
    heads = served.rig.heads()
    for path in (f"{at}/{name}" for name in ACTIONS for at in ("do", "api")):
        assert served.get(path, id=memory, text="Other words.").status_code == 405
    assert served.rig.heads() == heads


def test_every_answer_has_the_strict_headers_and_no_cookie(served):
    for answer in (
        served.get(""),
        served.get("nowhere"),
        served.get("static/icon.svg"),
        served.client.get("/"),
    ):
        policy = answer.headers["content-security-policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        assert (
            answer.headers["referrer-policy"] == "same-origin"
            and answer.headers["cache-control"] == "no-store"
        )
        assert "set-cookie" not in answer.headers


def test_a_form_leads_back_only_to_the_viewer(served):
    memory = served.remember("The staging database is called kestrel.")
    for back, path in {
        "//example.test/": "/",
        "http://example.test": "/",
        "history?all=1\r\nX: y": "/history",
    }.items():
        answer = served.client.post(served.url("do/pin"), data={"id": memory, "back": back})
        assert re.fullmatch(rf"{path}\?token=[\w=&%+-]+", answer.headers["location"])
