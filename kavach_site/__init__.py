"""Assembles the apps into one service."""

APPS = ("marketplace", "kernel", "approvals", "agents", "kavach_site")
