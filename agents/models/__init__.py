from agents.models.runs import Run, Visit

__all__ = ["Run", "Visit"]
