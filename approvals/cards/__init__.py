"""A request as a person reads it."""
