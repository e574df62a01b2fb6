"""Version 1 of the rules, as released. It is frozen, and imports nothing else of Kavach's."""
