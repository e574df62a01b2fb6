"""Pages outside the console and the inbox."""
