"""The one sandbox route that may reach a payment rail."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from ninja import Router

from agents.api.sandbox import PLAYED, SANDBOX_AUTH, play
from agents.sandbox.options import SandboxOptions
from agents.sandbox.runs import sandbox_run_create
from agents.sandbox.setup import SANDBOX_WALLET, sandbox_prepare
from kernel.rails.razorpay.config import CURRENCY
from kernel.rails.razorpay.rail import RazorpayRail

RAZORPAY_WALLET = "kavach_sandbox_razorpay"

router = Router(tags=["Sandbox"], auth=SANDBOX_AUTH)
_DEFAULTS = SandboxOptions()


@router.post("/checkout/authorize", response=PLAYED)
def authorize_checkout(
    request: HttpRequest, body: SandboxOptions = _DEFAULTS, background: bool = False
) -> HttpResponse:
    """As `/scenarios/run`, on KAVACH_PAYMENT_RAIL.

    On Razorpay it shops in rupees, and an allowed order comes back with a `payment` to be paid.
    """
    run = sandbox_run_create(options=body, wallet_id=_wallet_on_the_rail())
    return play(run, background=background)


def _wallet_on_the_rail() -> str:
    rail = RazorpayRail()
    if settings.KAVACH_PAYMENT_RAIL != rail.name:
        return SANDBOX_WALLET
    rail.check(currency=CURRENCY)  # now, rather than at the end of the run
    sandbox_prepare(wallet_id=RAZORPAY_WALLET, currency=CURRENCY, rail=rail.name)
    return RAZORPAY_WALLET
