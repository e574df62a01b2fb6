"""Audit events and decisions, put into words."""
