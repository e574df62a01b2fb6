"""Settings, ASGI, the Celery app, the `kavach` command and the assembly of every door."""
