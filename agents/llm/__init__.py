"""Advice from a language model: validated values in, validated values out, and no authority."""

from agents.llm.advisor import Advisor
from agents.llm.backend import Backend
from agents.llm.config import advisor_from_settings, models_are_on
from agents.llm.errors import BudgetSpentError, ModelConfigError
from agents.llm.usage import Budget, Usage
from agents.llm.values import Action, Decision, Intent, Round

__all__ = [
    "Action",
    "Advisor",
    "Backend",
    "Budget",
    "BudgetSpentError",
    "Decision",
    "Intent",
    "ModelConfigError",
    "Round",
    "Usage",
    "advisor_from_settings",
    "models_are_on",
]
