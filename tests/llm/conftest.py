import pytest

from gitmem.app import model_queue
from tests.stand_ins import Agent, Endpoint


@pytest.fixture
def endpoint():
    endpoint = Endpoint()
    yield endpoint
    endpoint.close()


@pytest.fixture
def ask(rig, endpoint):
    """Turns the model on. Calling it distills what waits, and has the model give this reply."""
    for key, value in {"ai.enabled": True, "ai.base_url": endpoint.url, "ai.model": "stand-in"}.items():
        rig.store.configure(key, value)

    def run(reply=None, everything=True):
        endpoint.reply = reply or endpoint.reply
        rig.settle()
        outcome = model_queue.run(rig.home, everything)
        assert not any("gitmem failed" in failure for failure in outcome.failures)
        return outcome

    return run


@pytest.fixture
def use_agent(rig, ask, tmp_path, monkeypatch):
    def use(name):
        agent = Agent(tmp_path / "bin", name)
        monkeypatch.setenv("PATH", agent.path)
        rig.store.configure("ai.agent", name)
        return agent

    return use
