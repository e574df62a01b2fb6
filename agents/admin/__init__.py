"""The console's pages for runs and evals."""

from agents.admin import evals, runs

__all__ = ["evals", "runs"]
