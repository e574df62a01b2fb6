"""A typed client for Kavach's agent API. Amounts are whole minor units: 15000 is 150.00."""

from kavach_client.client import Kavach
from kavach_client.errors import ApiError, KavachError, NoQuoteError, ReceiptError, UnreachableError
from kavach_client.models import (
    Address,
    Answer,
    Approval,
    Cart,
    Errand,
    Line,
    Mandate,
    OfferLine,
    OfferReply,
    Order,
    Outcome,
    Product,
    ProductName,
    Quote,
    Receipt,
    Review,
    Run,
    Violation,
)
from kavach_client.tokens import AgentKey, verify_receipt

__all__ = [
    "Address",
    "AgentKey",
    "Answer",
    "ApiError",
    "Approval",
    "Cart",
    "Errand",
    "Kavach",
    "KavachError",
    "Line",
    "Mandate",
    "NoQuoteError",
    "OfferLine",
    "OfferReply",
    "Order",
    "Outcome",
    "Product",
    "ProductName",
    "Quote",
    "Receipt",
    "ReceiptError",
    "Review",
    "Run",
    "UnreachableError",
    "Violation",
    "verify_receipt",
]
