"""A piece of news, and its form as mail, as a JSON event and as a chat message."""

import hashlib
import html
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder

from approvals.models import MAIL, Delivery, Said, Webhook
from kernel import clock
from kernel.models import Payout
from kernel.text import new_id

SETTLED = "order.settled"
REFUNDED = "order.refunded"
PLACED = "order.placed"
PAYOUT_STEPS = frozenset(f"payout.{state}" for state in Payout.State)
PURCHASE_ORDER = "purchase_order"
# They stay true, and money hangs on them, so they wait for a webhook that is switched off.
_NEVER_MISSED = {SETTLED, REFUNDED, PLACED, *PAYOUT_STEPS}


@dataclass(frozen=True)
class Message:
    event: str
    subject: str
    # For chat. It holds none of a seller's or an agent's words, which chat would make links of.
    brief: str
    data: dict[str, object]
    order_id: str | None = None
    at: datetime = field(default_factory=clock.now)

    def by_mail(self, addresses: Iterable[str], text: str) -> list[Delivery]:
        wanted = sorted(filter(None, set(addresses))) if settings.EMAIL_HOST else []
        return [self._delivery(MAIL, address, text) for address in wanted]

    def by_webhook(self, webhooks: Iterable[Webhook]) -> list[Delivery]:
        wanted = (each for each in webhooks if each.active or self.event in _NEVER_MISSED)
        return [self._delivery(each.id, each.name, self._body(each.format)) for each in wanted]

    def _body(self, format: str) -> str:
        if format == Webhook.Format.SLACK:
            # Slack reads &, < and > as the start of a mention or a link.
            text = html.escape(f"{self.subject}\n{self.brief}", quote=False)
            return json.dumps({"text": text})
        event = {"type": self.event, "timestamp": self.at, "data": self.data}
        return json.dumps(event, cls=DjangoJSONEncoder)

    def _delivery(self, lane: str, to: str, body: str) -> Delivery:
        now = clock.now()
        return Delivery(
            id=new_id("msg"),
            event=self.event,
            order_id=self.order_id,
            lane=lane,
            to=to,
            subject=" ".join(self.subject.split()),
            body=body,
            due_at=now,
            scheduled_at=now,
            created_at=now,
        )


def listening(webhooks: Iterable[Webhook], topic: str, *, sandbox: bool = False) -> list[Webhook]:
    return [each for each in webhooks if topic in each.topics and (each.sandbox or not sandbox)]


def all_webhooks() -> list[Webhook]:
    return list(Webhook.objects.all())


def said_key(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def first_time(key: str) -> bool:
    """True once for each key. Call it in the transaction that queues the message."""
    return Said.objects.get_or_create(key=said_key(key), defaults={"at": clock.now()})[1]
