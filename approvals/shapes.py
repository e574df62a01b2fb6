"""An order as the approvers' API, the command and webhooks give it."""

from pydantic import Field

from approvals.cards.card import Card
from kernel.orders.describe import OrderView, order_view
from kernel.orders.identity import purchase_id
from kernel.orders.products import order_products
from kernel.rules.current import Snapshot


class RequestView(OrderView):
    """The order, with what another front end needs to show it or a payment system to act on it."""

    purchase_id: str = Field(description="Pay once for each. Unlike `id`, it outlives a restore.")
    seller_name: str
    payee: str
    cost_centre: str = Field("", description="The mandate's, as is `account`.")
    account: str = ""
    requester: str = Field("", description="The agent's word, as is `reference`. Show it as text.")
    reference: str = ""
    placed_for: str = Field("", description="The person whose chat app placed it, if one did.")
    purpose: str = Field(description="The errand's goal, in the agent's words. Show it as text.")
    products: tuple[Snapshot, ...] = Field(  # type: ignore[assignment]
        description="As they were ordered, in the seller's own words. Show them as text."
    )
    url: str | None = Field(description="Its card in the inbox, if people were asked.")


def request_view(card: Card) -> RequestView:
    order = card.order
    return RequestView(
        **dict(order_view(order)) | {"products": order_products(order)},
        purchase_id=purchase_id(order),
        seller_name=order.seller.name,
        payee=order.payee,
        cost_centre=order.mandate.cost_centre,
        account=order.mandate.account,
        requester=order.errand.requester,
        reference=order.errand.reference,
        placed_for=order.placed_for,
        purpose=order.errand.goal,
        url=card.url if order.shown_json else None,
    )


def request_json(card: Card) -> dict[str, object]:
    return request_view(card).model_dump(mode="json")
