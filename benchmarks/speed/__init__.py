"""The speed benchmark: one module for each kind of row, and the installations they run on."""
