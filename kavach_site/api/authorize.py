"""The one sandbox route that may reach a payment rail."""

from django.http import HttpRequest, HttpResponse
from ninja import Router

from agents.lab.sandbox.checkout import checkout_wallet
from agents.lab.sandbox.options import SandboxOptions
from agents.lab.sandbox.runs import sandbox_run_create
from kavach_site.api.sandbox import PLAYED, SANDBOX_AUTH, play
from kernel.orders.rails import outside_rail

router = Router(tags=["Sandbox"], auth=SANDBOX_AUTH)
_DEFAULTS = SandboxOptions()


@router.post("/checkout/authorize", response=PLAYED)
def authorize_checkout(
    request: HttpRequest, body: SandboxOptions = _DEFAULTS, background: bool = False
) -> HttpResponse:
    """As `/scenarios/run`, on KAVACH_PAYMENT_RAIL.

    On Razorpay it shops in rupees, and an allowed order comes back with a `payment` to be paid.
    """
    wallet = checkout_wallet()
    if rail := outside_rail(wallet.rail):
        rail.check(currency=wallet.currency)  # now, rather than at the end of the run
    return play(sandbox_run_create(options=body, wallet_id=wallet.id), background=background)
