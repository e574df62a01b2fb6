"""The kernel's periodic work. Every task is safe to deliver twice."""
