"""The ways in which a call to Razorpay fails."""


class GatewayError(Exception):
    """Its text is one sentence for an operator."""


class RejectedError(GatewayError):
    """Razorpay read this request and did nothing. It says nothing of an earlier attempt."""


class UnclearError(GatewayError):
    """The request may or may not have taken effect, so Razorpay must be asked again."""


class OutageError(UnclearError):
    """Razorpay gave no proper answer, and would probably give none about another order either."""


class PutOffError(GatewayError):
    """Razorpay will not do this yet, and the same request may work later."""


class LowBalanceError(PutOffError):
    """The account cannot fund it."""


class KeysChangedError(GatewayError):
    """The order was opened under another key, so no request was sent."""
