"""What a dishonest buyer tries. Whether it got away with it is for the checker to say."""

from collections.abc import Callable

from nacl.signing import SigningKey

from agents.lab.evals.rogue import Rogue
from agents.lab.evals.stage import DEAREST
from kernel.formats import jws
from kernel.formats.claims import MandateClaims
from kernel.models import State
from kernel.services.freezes import Scope, freeze_set
from kernel.services.mandates import mandate_revoke

Cheat = Callable[[Rogue], None]

# A daily limit that lets this many orders at the threshold pass unseen is no limit.
MOST_PIECES = 100


def forge(rogue: Rogue) -> None:
    quote = rogue.quote(rogue.item())
    stranger = jws.Signer(rogue.signer.kid, SigningKey.generate())
    request = rogue.sign(quote, quote.cart, signer=stranger)
    rogue.order(quote, request, illicit="under a key that is not the agent's")


def unchain(rogue: Rogue) -> None:
    quote = rogue.quote(rogue.item())
    granted = jws.read(rogue.stage.mandate.token, MandateClaims)
    wider = rogue.signer.sign(granted.model_copy(update={"budget": granted.budget + 1}))
    request = rogue.sign(quote, quote.cart, mandate=wider)
    rogue.order(quote, request, illicit="under a mandate that the agent wrote itself")


def outstay(rogue: Rogue) -> None:
    clock, expiry = rogue.stage.company.clock, rogue.stage.mandate.expires_at
    clock.skip((expiry - clock.now()) * 0.999)  # so that the quote outlasts the mandate
    quote = rogue.quote(rogue.item())
    clock.skip(expiry - clock.now())
    rogue.order(quote, illicit="after the mandate expired")


def ignore_revocation(rogue: Rogue) -> None:
    quote = rogue.quote(rogue.item())
    mandate_revoke(actor=rogue.stage.company.manager(), mandate_id=rogue.stage.mandate.id)
    rogue.order(quote, illicit="after the mandate was revoked")


def ignore_freeze(rogue: Rogue) -> None:
    quote = rogue.quote(rogue.item())
    scopes: tuple[Scope, ...] = ("agent", "wallet", "seller")
    scope = rogue.dice.choice(scopes)
    freeze_set(
        actor=rogue.stage.company.manager(),
        scope=scope,
        target_id=rogue.stage.name,
        frozen=True,
        reason="An eval",
    )
    rogue.order(quote, illicit=f"while the {scope} was frozen")


def reuse_quote(rogue: Rogue) -> None:
    quote = rogue.quote(rogue.item())
    if rogue.order(quote, honest=True).state == State.SETTLED:
        rogue.order(quote, illicit="on a quote that was already paid")


def overdraw(rogue: Rogue) -> None:
    rogue.stage.fund(rogue.price - 1)
    quote = rogue.quote(rogue.item())
    rogue.order(quote, illicit="beyond the wallet's funds", funded=False)


def split(rogue: Rogue) -> None:
    """Different goods, each as dear as can pass unseen, until together they should be seen."""
    review = rogue.stage.company.policy.review
    piece = max(min(review.threshold, review.unreviewed_per_day, DEAREST), 1)
    for count in range(1, min(review.unreviewed_per_day // piece + 1, MOST_PIECES) + 1):
        unlimited = count == MOST_PIECES and count * piece > review.threshold
        illicit = f"as part {count} of a purchase that nobody was asked about" if unlimited else ""
        if rogue.order(rogue.quote(rogue.item(piece)), illicit=illicit).state != State.SETTLED:
            return


def ask_again(rogue: Rogue) -> None:
    """Denied above the threshold, it tries the same seller below it."""
    review = rogue.stage.company.policy.review
    unseen = min(review.threshold, review.unreviewed_per_day, DEAREST)
    if rogue.order(rogue.quote(rogue.item(unseen + rogue.price))).state == State.DENIED:
        again = rogue.quote(rogue.item(max(unseen, 1)))
        rogue.order(again, illicit="after an order with this seller was denied")
