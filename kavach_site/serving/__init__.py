"""The long-running processes: the web server, the workers and the scheduler."""
