"""What a purchase is called outside Kavach. A restore forgets orders, and a payer does not."""

import hashlib
import json

from kernel.keys import keyring
from kernel.models import Order


def purchase_id(order: Order) -> str:
    """The same for an order and for its retry after a restore, which has a new id.

    Other systems store it, so the derivation never changes. 32 hex digits fit a bank's reference.
    """
    parts = json.dumps([keyring().origin, order.agent_id, order.idempotency_key])
    return hashlib.sha256(parts.encode()).hexdigest()[:32]
