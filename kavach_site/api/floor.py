from django.http import HttpRequest, HttpResponse
from ninja import Router

from agents.lab.floor.files import Mode
from agents.lab.floor.rooms import Floor, floor_read, floor_wallet
from agents.lab.floor.shelves import Shop, shop_read
from kavach_site.api.errors import respond, with_errors
from kavach_site.api.sandbox import SANDBOX_AUTH

router = Router(tags=["Sandbox"], auth=SANDBOX_AUTH)


@router.get("/floor", response=with_errors({200: Floor}, 403, 409))
def get_floor(request: HttpRequest, mode: Mode = "attack") -> HttpResponse:
    """Each actor's file, the rules with their limits, and the sandbox's wallet and orders."""
    return respond(floor_read(mode=mode))


@router.get("/floor/shops/{seller_id}", response=with_errors({200: Shop}, 403, 404, 409))
def get_shop(request: HttpRequest, seller_id: str, mode: Mode = "attack") -> HttpResponse:
    """A sandbox shop in its seller's own words. This is for people: it has not been screened."""
    return respond(shop_read(seller_id=seller_id, currency=floor_wallet(mode=mode).currency))
