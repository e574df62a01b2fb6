"""The kernel's routes, and the plumbing that every router shares."""
