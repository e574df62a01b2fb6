"""Assembles the apps into one service."""
