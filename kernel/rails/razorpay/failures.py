"""The further ways in which a call to Razorpay fails."""

from kernel.rails.failures import GatewayError


class PutOffError(GatewayError):
    """Razorpay will not do this yet, and the same request may work later."""


class LowBalanceError(PutOffError):
    """The account cannot fund it."""


class KeysChangedError(GatewayError):
    """The order was opened under another key, so no request was sent."""
