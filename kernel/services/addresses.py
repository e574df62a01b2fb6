"""Where goods may be sent. Owners keep the addresses, and an agent can only choose among them."""

import secrets
from collections.abc import Collection, Sequence

from babel import Locale
from babel.core import get_global
from django.db import transaction

from kernel import clock, lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import ConflictError, InvalidError
from kernel.formats import jws
from kernel.formats.events import canonical
from kernel.models import Address, Fulfilment
from kernel.orders.waiting import orders_reconsider
from kernel.services.changes import covered
from kernel.services.common import create_unique
from kernel.signals import address_erased
from kernel.store import locks
from kernel.terms import AddressRef, PostalAddress
from kernel.text import check_id, check_line

MAX_STREET_LINES = 4
MAX_PER_MANDATE = 100


@covered(shows=("name", "lines", "city", "region", "postal_code", "country"))
@transaction.atomic
def address_add(
    *,
    actor: Actor,
    address_id: str,
    name: str,
    lines: Sequence[str],
    city: str,
    postal_code: str,
    country: str,
    region: str = "",
) -> Address:
    require_role(actor, Role.OWNER)
    postal = PostalAddress(
        name=check_line(name, param="name"),
        lines=_check_street(lines),
        city=check_line(city, param="city"),
        region=check_line(region, param="region", required=False),
        # Some countries have none.
        postal_code=check_line(postal_code, param="postal_code", limit=20, required=False),
        country=_check_country(country),
    )
    # Without the salt, which is erased with it, the hash could confirm a guess at the address.
    text = canonical({"salt": secrets.token_urlsafe(16), **dict(postal)})
    address = Address(
        id=check_id(address_id), text=text, hash=jws.digest(text), created_at=clock.now()
    )
    create_unique(address, name=address.id)
    after = {"hash": address.hash, "erased": False}
    chains.record("address", address.id, "address.added", actor, after=after)
    return address


def address_erase(*, actor: Actor, address_id: str) -> Address:
    """Forget its words for good. Orders that wait for it are refused, as are all later ones."""
    require_role(actor, Role.OWNER)
    with transaction.atomic():
        locks.lock_all_wallets()
        address = locks.lock(Address, address_id)
        if not address.erased:
            _check_nothing_is_coming(address)
            address.text, address.erased_at = "", clock.now()
            address.save(update_fields=["text", "erased_at"])
            change = {"before": {"erased": False}, "after": {"erased": True}}
            chains.record("address", address.id, "address.erased", actor, **change)
            address_erased.send(Address, address=address)
    orders_reconsider(actor=actor, ship_to_id=address.id)
    return address


def address_refs(address_ids: Collection[str]) -> tuple[AddressRef, ...]:
    """These addresses as a new mandate names them."""
    if len(address_ids) > MAX_PER_MANDATE:
        message = f"A mandate may allow at most {MAX_PER_MANDATE} addresses."
        raise InvalidError("too_many_addresses", message, "ship_to")
    found = [
        lookup.get(Address.objects.all(), each, param="ship_to")
        for each in sorted(set(address_ids))
    ]
    for address in found:
        if address.erased:
            raise InvalidError("address_erased", f"Address {address.id} was erased.", "ship_to")
    return tuple(address.ref for address in found)


def countries() -> dict[str, str]:
    """English names by two-letter code. The rest of CLDR's territories are groups, such as EU."""
    names = Locale("en").territories
    return {code: names[code] for code in get_global("territory_languages") if code != "ZZ"}


def _check_nothing_is_coming(address: Address) -> None:
    coming = Fulfilment.objects.filter(state__in=Fulfilment.OPEN, order__ship_to=address)
    if first := coming.order_by("id").first():
        raise ConflictError(
            "goods_on_their_way",
            f"Suppliers still need this address, as for order {first.order_id}. An operator "
            "must first receive or close every order that is on its way there.",
        )


def _check_street(lines: Sequence[str]) -> tuple[str, ...]:
    checked = [check_line(line, param="line", required=False) for line in lines]
    street = tuple(filter(None, checked))
    if not 1 <= len(street) <= MAX_STREET_LINES:
        message = f"An address has from 1 to {MAX_STREET_LINES} street lines."
        raise InvalidError("invalid_address", message, "line")
    return street


def _check_country(text: str) -> str:
    code = text.strip().upper()
    if code not in countries():
        message = f"{text[:80]!r} is not a country's two-letter code, such as US, GB or IN."
        raise InvalidError("invalid_country", message, "country")
    return code
