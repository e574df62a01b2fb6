"""`kavach tui`: the sandbox in a terminal."""
