"""Routes that make someone talk: offers, bills, runs and the sandbox."""
