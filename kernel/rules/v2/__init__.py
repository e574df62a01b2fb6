"""Version 2 of the rules, which decides today's orders."""
