"""`continue_url`, where a person pays. It is the shop's text, and a browser will be sent there."""

from contextlib import suppress
from urllib.parse import unquote_plus, urlsplit

from agents.suppliers.counterparty import SellerError
from kernel.domains import MAX_URL, check_merchant, check_page
from kernel.errors import InvalidError
from kernel.services.shop_visits import Shop
from kernel.terms import PostalAddress

# Shorter words of an address turn up in any link by chance.
_SHORTEST_WORD = 4


def checked_link(link: str, shop: Shop, endpoint: str) -> str:
    """A page of the merchant or of the host that runs its checkout, as a Shopify store's may be."""
    if not link:
        raise SellerError("The shop's checkout has no page at which a person can pay.")
    if shop.registered and _is_under(link, shop.url):
        return link
    with suppress(InvalidError):
        page = check_page(link)
        if page.merchant == shop.merchant or page.merchant == check_merchant(_host(endpoint)):
            return page.url
    raise SellerError("The shop's page for paying is not an https page of the shop's own.")


def without_address(link: str, address: PostalAddress | None) -> str:
    """For the log. Some shops fill in their form by repeating the address in the link's query."""
    if address is None:
        return link
    given = (address.name, *address.name.split(), *address.lines, address.city, address.postal_code)
    words = [each.casefold() for each in given if len(each) >= _SHORTEST_WORD]

    def is_clean(part: str) -> bool:
        return not any(word in unquote_plus(part).casefold() for word in words)

    parts = urlsplit(link)
    query = "&".join(filter(is_clean, parts.query.split("&")))
    fragment = parts.fragment if is_clean(parts.fragment) else ""
    return parts._replace(query=query, fragment=fragment).geturl()


def _is_under(link: str, registered: str) -> bool:
    origin = "{0.scheme}://{0.netloc}/".format(urlsplit(registered))
    plain = link.isascii() and link.isprintable() and " " not in link and len(link) <= MAX_URL
    return plain and link.startswith(origin)


def _host(url: str) -> str:
    return urlsplit(url).hostname or ""
