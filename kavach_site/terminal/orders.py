from rich.console import RenderableType

from kavach_site.terminal.output import filled_fields, table
from kernel.money import format_amount
from kernel.orders.describe import OrderView
from kernel.rules.wording import KIND_WORDS


def order_parts(view: OrderView) -> list[RenderableType]:
    """An order for a person to read: where it stands, its lines, and what rules and people said."""

    def money(amount: int) -> str:
        return format_amount(amount, view.currency)

    titles = {product.id: product.title for product in view.products}
    facts = {
        "Order": f"{view.id}{' (sandbox)' * view.sandbox}",
        "State": view.state.value,
        "Agent": view.agent_id,
        "Seller": view.merchant or view.seller_id,
        "Quote": view.merchant and KIND_WORDS[view.kind],
        "Tax": view.tax and money(view.tax),
        "Shipping": view.shipping and money(view.shipping),
        "Total": money(view.total),
        "Charged": view.merchant and view.charged and money(view.charged),
        "Purchase order": view.purchase_order,
        "Tracking": view.fulfilment and view.fulfilment.tracking,
        "Digest": view.approval and view.approval.digest,
    }
    lines = [
        [line.quantity, titles.get(line.product_id, line.product_id), money(line.unit_price)]
        for line in view.lines
    ]
    headers = ["Units", "Product", "Each"]
    if goods := view.fulfilment:
        headers += ["Id", "Shipped", "Received"]
        for row, line in zip(lines, view.lines, strict=True):
            id = line.product_id
            row += [id, goods.shipped.get(id, 0), goods.received.get(id, 0)]
    findings = (*view.violations, *(view.approval.reasons if view.approval else ()))
    answers = view.approval.answers if view.approval else ()
    return [
        view.summary,
        "",
        filled_fields(facts),
        "",
        table(headers, lines),
        *(f"{each.rule or each.code}: {each.message}" for each in findings),
        *(
            f"{each.by} {'approved' if each.approved else 'denied'}. {each.reason}"
            for each in answers
        ),
    ]
