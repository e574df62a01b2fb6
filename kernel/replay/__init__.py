"""Replay: four verdicts on one order's dossier, with no database, clock or network.

The dossier may come from the database or from an evidence file; the checks are the same.
"""
