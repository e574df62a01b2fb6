from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field, StrictBool

from kavach_site.api.errors import ErrorView, respond, with_errors
from kavach_site.api.paging import Page, newest_first
from kavach_site.api.requests import (
    NEEDS_IDEMPOTENCY_KEY,
    REPLAYED,
    AgentRequest,
    check_idempotency_key,
    idempotency_key,
    long_poll,
)
from kernel.models import State
from kernel.orders.checkout import OrderRequest, order_preview, order_submit
from kernel.orders.describe import OrderView, order_view
from kernel.orders.products import products_prefetch
from kernel.orders.waiting import order_cancel, order_current

router = Router(tags=["Orders"])


class NewOrder(OrderRequest):
    dry_run: StrictBool = Field(False, description="Decide it, but hold and pay nothing.")


class UnpaidOrder(OrderView, ErrorView):
    """An order that ended without payment, with the four error fields beside its own."""


@router.post(
    "/orders",
    response=with_errors(
        {200: OrderView, 201: OrderView, 202: OrderView, 402: UnpaidOrder}, 403, 404
    ),
    openapi_extra=NEEDS_IDEMPOTENCY_KEY,
)
def place_order(request: AgentRequest, body: NewOrder) -> HttpResponse:
    """201 is settled, 202 is not final yet, 402 ended unpaid, and 200 is a dry run.

    The same key and body again give the same order as it now stands. A dry run needs no key.
    """
    if body.dry_run:
        return respond(order_view(order_preview(agent=request.auth, request=body), dry_run=True))
    checkout = order_submit(
        agent=request.auth, request=body, idempotency_key=idempotency_key(request)
    )
    view, headers = order_view(checkout.order), REPLAYED if checkout.replayed else None
    if view.state == State.SETTLED:
        return respond(view, 201, headers)
    return respond(unpaid_view(view), 402, headers) if view.final else respond(view, 202, headers)


@router.get("/orders", response=with_errors({200: Page[OrderView]}))
def list_orders(
    request: AgentRequest, idempotency_key: str | None = None, cursor: str | None = None
) -> HttpResponse:
    """This agent's orders, newest first."""
    orders = request.auth.orders.prefetch_related("answers")
    if idempotency_key is not None:
        orders = orders.filter(idempotency_key=check_idempotency_key(idempotency_key))
    return respond(newest_first(orders, order_view, cursor, products_prefetch))


@router.get("/orders/{order_id}", response=with_errors({200: OrderView}, 404))
def get_order(
    request: AgentRequest,
    order_id: str,
    wait: float = Query(0, ge=0, description="Seconds to wait for it to be final; at most 30."),  # type: ignore[type-arg]
) -> HttpResponse:
    order = long_poll(
        lambda: order_current(agent=request.auth, order_id=order_id),
        until=lambda order: order.final,
        seconds=wait,
    )
    return respond(order_view(order))


@router.post("/orders/{order_id}/cancel", response=with_errors({200: OrderView}, 404, 409))
def cancel_order(request: AgentRequest, order_id: str) -> HttpResponse:
    """Withdraw an order that is waiting for approval, and free what it holds."""
    return respond(order_view(order_cancel(agent=request.auth, order_id=order_id)))


def unpaid_view(view: OrderView) -> UnpaidOrder:
    code = view.violations[0].code if view.violations else view.state.lower()
    return UnpaidOrder(
        **dict(view),
        type=f"order_{view.state.lower()}",
        code=code,
        message=view.summary,
        param=None,
    )
