"""The ways in which a call to Razorpay fails."""


class GatewayError(Exception):
    """Its text is one sentence for an operator."""


class RejectedError(GatewayError):
    """Razorpay read this request and did nothing. It says nothing of an earlier attempt."""


class UnclearError(GatewayError):
    """The request may or may not have taken effect, so Razorpay must be asked again."""


class KeysChangedError(GatewayError):
    """The order was opened under another key, so no request was sent."""
