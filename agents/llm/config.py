"""From settings to an advisor."""

from dataclasses import dataclass

from django.conf import settings

from agents.llm.advisor import Advisor
from agents.llm.backend import Backend, Completion, Prompt
from agents.llm.errors import ModelConfigError, SetupError
from agents.llm.usage import Budget, Usage


@dataclass
class _Misconfigured:
    """Stands where a backend should be, so that the run itself shows why rules took over."""

    name: str
    model: str
    problem: str
    timeout: float = 0
    spare_attributes: int = 0

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        raise SetupError(self.problem)


def models_are_on() -> bool:
    return bool(settings.KAVACH_USE_LLM)


def advisor_from_settings(
    *, budget: Budget | None = None, usage: Usage | None = None
) -> Advisor | None:
    """A new advisor for one run, or None when models are off. `usage` resumes a stored run.

    A misconfigured model raises `ModelConfigError` under KAVACH_STRICT_CONFIG. Otherwise the
    advisor answers its first question with a warning that names the setting, and gives up.
    """
    if not models_are_on():
        return None
    name, model = settings.KAVACH_LLM_BACKEND, settings.KAVACH_MODEL
    try:
        backend = _backend(name, model)
    except SetupError as error:
        if settings.KAVACH_STRICT_CONFIG:
            raise ModelConfigError(str(error)) from error
        backend = _Misconfigured(name, model, str(error))
    return Advisor(backend, budget=budget, usage=usage, strict=settings.KAVACH_STRICT_CONFIG)


def _backend(name: str, model: str) -> Backend:
    if name == "ollama":
        from agents.llm.ollama import OllamaBackend

        return OllamaBackend(model=model, host=settings.OLLAMA_HOST or None)
    if name != "anthropic":
        raise SetupError(f"KAVACH_LLM_BACKEND is {name!r}, not anthropic or ollama")
    if not settings.ANTHROPIC_API_KEY:
        raise SetupError("ANTHROPIC_API_KEY is not set")
    from agents.llm.claude import ClaudeBackend

    return ClaudeBackend(
        model=model,
        api_key=settings.ANTHROPIC_API_KEY,
        base_url=settings.ANTHROPIC_BASE_URL or None,
    )
