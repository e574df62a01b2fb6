"""An order that is refused or denied is not among these: it is an `Order` in that state."""


class KavachError(Exception):
    """Anything that this package raises about a request."""


class ApiError(KavachError):
    """Kavach turned the request down. `message` is one sentence that says what to do."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        param: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(status, code, message, param, retry_after)
        self.status, self.code, self.message = status, code, message
        self.param, self.retry_after = param, retry_after

    def __str__(self) -> str:
        return f"{self.message} ({self.status} {self.code})"


class UnreachableError(KavachError):
    """No answer came from Kavach, so the request may or may not have been carried out.

    For an order, send it again with the same idempotency key, or call `find_order`.
    """


class NoQuoteError(KavachError):
    """The seller declined, or gave no valid answer."""


class ReceiptError(KavachError):
    """The receipt is missing, is not Kavach's, or is for another order."""
