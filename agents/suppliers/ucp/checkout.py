"""Building a checkout to an address with the cheapest shipping, and reading it again."""

import re
from collections.abc import Mapping

from agents.suppliers.counterparty import SellerError
from agents.suppliers.ucp.identity import CHECKOUT, FULFILLMENT
from agents.suppliers.ucp.session import REFUSALS, Json, RefusedError, Session, refusal
from agents.suppliers.ucp.shapes import Checkout, Group, Method, read
from kernel.terms import PostalAddress

OPEN = ("incomplete", "requires_escalation", "ready_for_complete")
_DESTINATION = "ship_to"


async def checkout_build(
    session: Session, quantities: Mapping[str, int], address: PostalAddress | None
) -> Checkout:
    """`quantities` is by the shop's ids. The address is sent only once the shop has the goods."""
    session.require(CHECKOUT, "checkout")
    lines = [{"item": {"id": item}, "quantity": units} for item, units in quantities.items()]
    checkout = _accepted(await session.call("create_checkout", {"line_items": lines}))
    if address is None or FULFILLMENT not in session.capabilities:
        if address is None and _wants_address(checkout):
            raise RefusedError(
                "The shop needs an address, and the mandate has none; ask for one that has."
            )
        return checkout

    method: Json = {
        "type": "shipping",
        "line_item_ids": [line.id for line in checkout.line_items],
        "destinations": [_destination(address, _DESTINATION)],
        "selected_destination_id": _DESTINATION,
    }
    if checkout.shipments:
        method["id"] = checkout.shipments[0].id
    checkout = await _update(session, checkout, [method])
    if not all(map(_has_cheapest, checkout.shipments)):
        methods = [_with_cheapest(each, address) for each in checkout.shipments]
        checkout = await _update(session, checkout, methods)
    check_shipping(checkout, address)
    if not all(map(_has_cheapest, checkout.shipments)):
        raise SellerError("The shop did not take the cheapest shipping that it offers.")
    return checkout


async def checkout_read(session: Session, checkout_id: str) -> Checkout:
    reply = await session.call("get_checkout", checkout_id=checkout_id)
    checkout = read(Checkout, reply, "checkout")
    if checkout.id != checkout_id:
        raise SellerError("The shop answered with another checkout.")
    return checkout


def check_shipping(checkout: Checkout, address: PostalAddress) -> None:
    """Shops respell streets and lengthen postal codes, so only the start of the code must agree."""
    for method in checkout.shipments:
        if not method.groups and checkout.status != "ready_for_complete":
            raise RefusedError("The shop offers no shipping to the errand's address.")
        for each in method.destinations:
            if each.id == method.selected_destination_id:
                ours, theirs = _bare(address.postal_code), _bare(each.postal_code)
                abroad = len(each.address_country) == 2 and (
                    each.address_country.upper() != address.country
                )
                if abroad or not (theirs.startswith(ours) or ours.startswith(theirs)):
                    raise SellerError("The shop's checkout is for another address.")


async def _update(session: Session, checkout: Checkout, methods: list[Json]) -> Checkout:
    """An update replaces the whole checkout, so it repeats the lines."""
    lines = [
        {"id": line.id, "item": {"id": line.item.id}, "quantity": line.quantity}
        for line in checkout.line_items
    ]
    body = {"line_items": lines, "fulfillment": {"methods": methods}}
    return _accepted(await session.call("update_checkout", body, checkout_id=checkout.id))


def _accepted(reply: Json) -> Checkout:
    """What is merely missing, such as an email address, is left to the person who pays."""
    checkout = read(Checkout, reply, "checkout")
    errors = [each for each in checkout.messages if each.type == "error"]
    fatal = any(each.code in REFUSALS or each.severity == "unrecoverable" for each in errors)
    if fatal or checkout.status not in OPEN:
        raise refusal(errors)
    return checkout


def _wants_address(checkout: Checkout) -> bool:
    asks = (each.type == "error" and "fulfillment" in each.path for each in checkout.messages)
    return bool(checkout.shipments) or any(asks)


def _destination(address: PostalAddress, destination_id: str) -> Json:
    first_name, _, last_name = address.name.rpartition(" ")
    fields = {
        "id": destination_id,
        "first_name": first_name,
        "last_name": last_name,
        "street_address": address.lines[0],
        "extended_address": ", ".join(address.lines[1:]),
        "address_locality": address.city,
        "address_region": address.region,
        "postal_code": address.postal_code,
        "address_country": address.country,
    }
    return {name: value for name, value in fields.items() if value}


def _cheapest(group: Group) -> list[str]:
    if not group.options:
        raise RefusedError("The shop offers no shipping to the errand's address.")
    lowest = min(each.price for each in group.options)
    return [each.id for each in group.options if each.price == lowest]


def _has_cheapest(method: Method) -> bool:
    return all(group.selected_option_id in _cheapest(group) for group in method.groups)


def _with_cheapest(method: Method, address: PostalAddress) -> Json:
    destination_id = method.selected_destination_id or _DESTINATION
    return {
        "id": method.id,
        "type": method.type,
        "line_item_ids": method.line_item_ids,
        "destinations": [_destination(address, destination_id)],
        "selected_destination_id": destination_id,
        "groups": [
            {"id": group.id, "selected_option_id": _cheapest(group)[0]} for group in method.groups
        ],
    }


def _bare(postal_code: str) -> str:
    return re.sub(r"\W", "", postal_code).upper()
