import pytest

from agents.llm import advisor_from_settings
from tests.support.model_servers import ClaudeServer, OllamaServer


@pytest.fixture(scope="session")
def model_servers():
    with ClaudeServer() as claude, OllamaServer() as ollama:
        yield {"claude": claude, "ollama": ollama}


@pytest.fixture
def use(model_servers, settings):
    """Both addresses are always the stand-ins', whichever backend a test ends up with."""

    def choose(name):
        settings.KAVACH_STRICT_CONFIG = False
        for server in (*model_servers.values(), model_servers[name]):
            server.reset()
            for key, value in server.settings.items():
                setattr(settings, key, value)
        return model_servers[name]

    return choose


@pytest.fixture
def claude(use):
    return use("claude")


@pytest.fixture
def ollama(use):
    return use("ollama")


@pytest.fixture(params=["claude", "ollama"])
def server(request, use):
    return use(request.param)


@pytest.fixture
def advisor(server):
    return advisor_from_settings()
