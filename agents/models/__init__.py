from agents.models.evals import Evaluation
from agents.models.runs import Run, Visit

__all__ = ["Evaluation", "Run", "Visit"]
