from tests.machines import made_up


def test_each_change_reaches_the_rules_file_and_can_be_undone(served, cart_chat):
    rig = served.rig
    memory, general = rig.entry("never npm").id, rig.entry("imperative").id
    unsure, rival = (
        served.memory("Carts expire.", confidence=0.5),
        served.memory("Use yarn.", disputes=[memory]),
    )
    served.store(unsure, rival)

    def standing():
        return sorted((e.text, e.kind, e.status, e.scope, e.pinned, e.confidence) for e in rig.entries())

    def rules():
        return rig.rules(rig.cwd)

    before = standing()
    for action, fields, is_done in [
        ("remember", {"text": "Prices are in cents."}, lambda: "Prices are in cents." in rules()),
        ("remember", {"text": "I use fish.", "scope": "global"}, lambda: rig.entry("fish").scope == "global"),
        ("edit", {"id": memory, "text": "Use bun here."}, lambda: "Use bun here." in rules()),
        ("edit", {"id": memory, "kind": "decision"}, lambda: rig.entry("never npm").kind == "decision"),
        ("pin", {"id": general[:6]}, lambda: rig.entry("imperative").pinned),
        ("keep", {"id": unsure.id}, lambda: "Carts expire." in rules()),
        ("forget", {"id": general}, lambda: "imperative" not in rules()),
        ("resolve", {"id": memory}, lambda: "Use yarn." not in rules()),
        ("move", {"id": unsure.id, "scope": "global"}, lambda: ("Carts expire.", "global") in scopes(rig)),
        (
            "revert-chat",
            {"id": "cart-chat"},
            lambda: "imperative" not in rules() and "never npm" not in rules(),
        ),
    ]:
        commits = served.do(action, **fields)
        assert is_done(), action
        served.do("revert", id=commits)
        assert standing() == before, action


def scopes(rig):
    return [(entry.text, entry.scope) for entry in rig.entries()]


def test_a_change_that_changes_nothing_offers_no_undo(served):
    memory = served.remember("Prices are in cents.")
    answer = served.client.post(served.url("do/unpin"), data={"id": memory}, follow_redirects=True)
    assert "Nothing changed" in answer.text and "Undo</button>" not in answer.text


def test_an_edit_of_outdated_words_is_refused_and_what_was_typed_is_kept(served):
    memory = served.remember("Prices are in cents.")
    served.do("edit", id=memory, text="Prices are in pence.")
    form = {"id": memory, "was": "Prices are in cents."}
    answer = served.client.post(served.url("do/edit"), data=form | {"text": "Prices are in yen."})
    assert (
        answer.status_code == 400
        and "changed meanwhile" in answer.text
        and "Prices are in yen." in answer.text
    )
    served.do("edit", **form, text=form["was"], kind="decision")
    assert [(entry.text, entry.kind) for entry in served.rig.entries()] == [
        ("Prices are in pence.", "decision")
    ]


def test_a_secret_that_is_typed_in_is_not_stored(served):
    secret = "ghp_" + made_up(36)
    served.do("remember", text=f"The deploy job signs in with {secret} each night.")
    assert served.rig.texts() and secret.encode() not in served.rig.every_byte()


def test_bad_changes_are_refused_and_change_nothing(served):
    memory = served.remember("Prices are in cents.")
    heads = served.rig.heads()
    for action, fields, cause in [
        ("remember", {"text": " "}, "nothing to remember"),
        ("remember", {"text": "word " * 500}, "Split it up"),
        ("remember", {"text": "x" * 110_000}, "Send less"),
        ("remember", {"text": 3}, "object of strings"),
        ("edit", {"id": memory, "text": ""}, "nothing to remember"),
        ("edit", {"id": memory, "kind": "wish"}, "There is no kind"),
        ("forget", {}, "There is no memory"),
        ("resolve", {"id": memory}, "not disputed"),
        ("revert", {"id": "HEAD,absent"}, "There is no commit"),
    ]:
        answer = served.post(action, **fields)
        assert answer.status_code == 400 and cause in answer.json()["error"]
    assert served.rig.heads() == heads
