"""Measurements of the whole product. docs/performance.md has the method and the figures."""
