"""The kernel's part of the console. Pages read the tables and write only through services."""
