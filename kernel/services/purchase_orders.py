"""A purchase order as its supplier gets it. It is made on demand, since it holds the address."""

from urllib.parse import urlsplit

from django.conf import settings

from kernel.formats import jws
from kernel.formats.claims import PurchaseLine, PurchaseOrderClaims
from kernel.keys import keyring
from kernel.models import Fulfilment
from kernel.orders.identity import purchase_id
from kernel.orders.products import order_included_taxes, order_line_taxes, order_products
from kernel.orders.purchase_orders import link_token


def purchase_order_read(fulfilment: Fulfilment) -> PurchaseOrderClaims:
    order = fulfilment.order
    cart, products = order.cart, {each.id: each for each in order_products(order)}
    postal = order.ship_to.postal if order.ship_to else None
    host = urlsplit(settings.KAVACH_BASE_URL).hostname or ""
    return PurchaseOrderClaims(
        aud=keyring().origin,
        number=fulfilment.number,
        purchase_id=purchase_id(order),
        seller=order.seller_id,
        seller_name=order.seller.account.legal_name,
        buyer=settings.KAVACH_COMPANY or (postal.name if postal else host),
        quote_hash=jws.digest(order.quote.token),
        lines=tuple(
            PurchaseLine(
                **dict(line),
                sku=products[line.product_id].sku,
                title=products[line.product_id].title,
                unit=products[line.product_id].unit,
                tax=tax,
                included_tax=included,
            )
            for line, tax, included in zip(
                cart.lines, order_line_taxes(order), order_included_taxes(order), strict=True
            )
        ),
        tax=cart.tax,
        shipping=cart.shipping,
        total=cart.total,
        currency=cart.currency,
        ship_to=tuple(postal.label()) if postal else (),
        pay=fulfilment.pay,
        net_days=fulfilment.net_days,
        link=f"{settings.KAVACH_BASE_URL}/supplier/{link_token(fulfilment)}/",
        iat=int(fulfilment.created_at.timestamp()),
    )


def purchase_order_sign(fulfilment: Fulfilment) -> str:
    return keyring().signer.sign(purchase_order_read(fulfilment))
