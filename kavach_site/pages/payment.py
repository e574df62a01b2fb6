"""The payment page. Its address is the only credential, as with any link to pay."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from kavach_site.pages.razorpay_checkout import allow_checkout
from kernel import clock
from kernel.models import Order, RailOrder, State
from kernel.money import format_amount
from kernel.orders.payable import why_not_payable
from kernel.orders.status import order_status, stray_money, why_unpaid
from kernel.rails.razorpay.rail import RazorpayRail
from kernel.rails.razorpay.records import rail_orders
from marketplace.models import Product


@require_safe
@never_cache
@allow_checkout
def payment_page(request: HttpRequest, token: str) -> HttpResponse:
    rail_order = get_object_or_404(rail_orders().select_related("order"), page_token=token)
    order = rail_order.order
    payment = RazorpayRail().instructions(order)
    closed = _why_closed(rail_order) or (None if payment else "It cannot be paid just now.")
    context = {
        "order": order,
        "rows": _rows(order),
        "total": format_amount(order.total, order.currency),
        "paid": order.state == State.SETTLED,
        "status": order_status(order),
        "closed": closed,
        "payment": None if closed else payment,
        "pay_by": rail_order.pay_by,
        "seconds_left": int((rail_order.pay_by - clock.now()).total_seconds()),
        "stray": stray_money(order),
    }
    return render(request, "pay/page.html", context)


def _why_closed(rail_order: RailOrder) -> str | None:
    order = rail_order.order
    if order.final:
        return why_unpaid(order)
    if rail_order.pay_by <= clock.now():
        return "The time to pay is over."
    return why_not_payable(order)


def _rows(order: Order) -> list[tuple[str, str]]:
    cart = order.cart
    titles = dict(Product.objects.filter(pk__in=cart.quantities()).values_list("id", "title"))
    goods = [
        (
            f"{line.quantity} \N{MULTIPLICATION SIGN} {titles[line.product_id]}",
            line.quantity * line.unit_price,
        )
        for line in cart.lines
    ]
    rows = [*goods, ("Tax", cart.tax), ("Shipping", cart.shipping)]
    return [(label, format_amount(amount, order.currency)) for label, amount in rows if amount]
