"""The guardrails on/off scorecard. See docs/evals.md.

`harness` starts child processes; each plays its share of the `scenarios` in a `scratch` database
and has the `checker` judge them; `scoring` adds the trials up. Only the scorecard is stored.
"""
