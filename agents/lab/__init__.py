"""The sandbox with its hostile sellers, the floor, the TUI and the evals."""
