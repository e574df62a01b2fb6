"""The sellers that a buyer talks to: price lists, the sandbox's cast and remote services."""
