import pytest

from agents.llm import ModelConfigError, advisor_from_settings
from tests.agents.llm.questions import decide
from tests.support.model_servers import Drop

MISTAKES = [
    ("claude", "ANTHROPIC_API_KEY", ""),
    ("claude", "ANTHROPIC_API_KEY", "sk-ant-wrong"),
    ("claude", "ANTHROPIC_API_KEY", "sk-ant-“pasted”"),
    ("claude", "ANTHROPIC_BASE_URL", "http://127.0.0.1:port"),
    ("claude", "KAVACH_MODEL", "claude-haiku-0"),
    ("claude", "KAVACH_LLM_BACKEND", "abacus"),
    ("ollama", "KAVACH_MODEL", "never-pulled"),
    ("ollama", "OLLAMA_HOST", "http://127.0.0.1:port"),
]


@pytest.mark.parametrize(("service", "name", "value"), MISTAKES)
def test_a_mistake_is_one_warning_that_names_the_setting(use, settings, service, name, value):
    use(service)
    setattr(settings, name, value)
    advisor = advisor_from_settings()
    assert [decide(advisor), decide(advisor)] == [None, None]
    [warning] = advisor.warnings
    assert name in warning


@pytest.mark.parametrize(("service", "name", "value"), MISTAKES)
def test_a_mistake_is_an_error_under_strict_config(use, settings, service, name, value):
    use(service)
    setattr(settings, name, value)
    settings.KAVACH_STRICT_CONFIG = True
    with pytest.raises(ModelConfigError, match=name):
        decide(advisor_from_settings())


def test_strict_config_minds_a_service_never_reached_but_not_one_that_falters(server, settings):
    settings.KAVACH_STRICT_CONFIG = True
    advisor = advisor_from_settings()
    server.script(Drop())
    with pytest.raises(ModelConfigError, match="could not be reached"):
        decide(advisor)
    assert decide(advisor) is not None
    server.script(Drop())
    assert decide(advisor) is None


def test_there_is_no_advisor_when_models_are_off(claude, settings):
    settings.KAVACH_USE_LLM = False
    assert advisor_from_settings() is None
