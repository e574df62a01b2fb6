"""Signing in: a password, a one-time code, or the company's provider."""
