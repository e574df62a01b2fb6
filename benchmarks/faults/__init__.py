"""Orders under load while processes die and servers restart. See docs/faults.md."""
