"""The ways in which a call to Stripe fails."""


class GatewayError(Exception):
    """Its text is one sentence for an operator."""


class RejectedError(GatewayError):
    """Stripe read this request and did nothing."""


class UnclearError(GatewayError):
    """The request may or may not have taken effect, so Stripe must be asked again."""


class OutageError(UnclearError):
    """Stripe would probably give no answer about another card either."""
