from contextvars import ContextVar

# Set by each door and written into logs and audit events, so that one id joins them.
request_id: ContextVar[str] = ContextVar("request_id", default="")
