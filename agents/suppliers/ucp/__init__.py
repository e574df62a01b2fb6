"""Shops that speak the Universal Commerce Protocol. docs/shops.md says what is supported."""
