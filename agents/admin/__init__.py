"""The console's pages for runs and evals."""

from agents.admin import runs

__all__ = ["runs"]
