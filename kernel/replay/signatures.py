"""Are the signatures valid? The kernel's are held to the trusted keys, never to recorded ones."""

from collections.abc import Iterator

from kernel.formats import jws
from kernel.formats.claims import CounterClaims, OfferClaims, ReceiptClaims
from kernel.formats.trust import Trust
from kernel.replay.dossier import Dossier, OrderRecord, Round
from kernel.replay.history import Decided, History
from kernel.rules.v2.facts import QuoteFacts


def tokens_verify(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    """A bad token is no fault in the record if the order was refused for it."""
    for decided in history.decisions:
        facts = decided.facts
        if facts.audience != trust.origin or not facts.kernel_keys.items() <= trust.by_kid.items():
            yield "The facts list a kernel key or an installation that is not trusted."
        trusted = facts.model_copy(update={"kernel_keys": trust.by_kid, "audience": trust.origin})
        refused_for = {violation.code for violation in decided.decision.violations}
        for name, fault in decided.version.token_faults(trusted):
            if f"{name}_token_invalid" not in refused_for:
                yield f"The {name} token {fault}, yet the order was not refused for it."


def tokens_match_facts(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    for facts in (decided.facts for decided in history.decisions):
        pairs = {
            "intent mandate": (record.mandates.intent, facts.mandate.token),
            "cart mandate": (record.mandates.cart, facts.cart_token),
            "payment mandate": (record.mandates.payment, facts.payment_token),
            "quote": ((record.quote.id, record.quote.token), (facts.quote.id, facts.quote.token)),
        }
        for name, (kept, judged) in pairs.items():
            if kept != judged:
                yield f"The {name} is not the one that the order was decided on."


def receipt_verifies(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    order, settled = record.order, history.of("order.settled")
    if not settled:
        if record.receipt:
            yield "There is a receipt, but the events record no settlement."
        return
    try:
        receipt = jws.verify(
            record.receipt, ReceiptClaims, keys=trust.by_kid, audience=trust.origin
        )
    except jws.TokenError as fault:
        yield f"The receipt {fault}."
        return
    seq = settled[0].seq
    expected = {
        "sub": order.agent,
        "order": order.id,
        "seller": order.seller,
        "total": order.total - order.uncharged,
        "currency": order.currency,
        "payment_hash": jws.digest(record.mandates.payment),
        "rail": order.rail,
        "sandbox": order.sandbox,
        "chain": f"order:{order.id}",
        "seq": seq,
        "head": record.events[seq - 1].hash,
    }
    for name, value in expected.items():
        if getattr(receipt, name) != value:
            yield f"The receipt was signed for another {name} than the one on record."


def transcript_verifies(dossier: Dossier, history: History, trust: Trust) -> Iterator[str]:
    if history.decisions[0].kind != "signed":
        return
    quote, rounds = history.decisions[0].facts.quote, dossier.transcript
    if [each.round for each in rounds] != list(range(1, len(rounds) + 1)):
        yield "The transcript lacks a round, or has them out of order."
    earlier: set[str | None] = {None}
    for each in rounds:
        yield from _round_faults(each, dossier, trust, earlier)
        earlier.discard(None)  # only the first offer follows nothing
        earlier.update(jws.digest(token) for token in (each.offer, each.counter) if token)
    ending = [(each.round, jws.digest(each.counter)) for each in rounds[-1:]]
    if ending != [(quote.nth_message, quote.transcript_hash)]:
        yield "The transcript does not end with the counter that the quote came with."
    elif not all(_states_offer(decided, rounds[-1]) for decided in history.decisions):
        yield "The facts give another offer or reply than the transcript."


def _states_offer(decided: Decided, last: Round) -> bool:
    quote = decided.facts.quote
    if not isinstance(quote, QuoteFacts):  # version 1 did not look at it
        return True
    try:
        offer, counter = jws.read(last.offer, OfferClaims), jws.read(last.counter, CounterClaims)
    except jws.TokenError:
        return False
    return (quote.offer, quote.accepts) == (offer.lines, counter.reply == "accept")


def _round_faults(
    each: Round, dossier: Dossier, trust: Trust, earlier: set[str | None]
) -> Iterator[str]:
    errand, seller = dossier.order.errand, dossier.order.seller
    turn = "offer"
    try:
        offer = jws.verify(each.offer, OfferClaims, keys=trust.by_kid, audience=trust.origin)
        if (offer.errand, offer.seller, offer.round) != (errand, seller, each.round):
            raise jws.TokenError("belongs elsewhere")
        if offer.prev not in earlier:
            raise jws.TokenError("does not follow an earlier envelope")
        if each.counter:
            turn, keys = "counter", {seller: each.seller_key}
            counter = jws.verify(each.counter, CounterClaims, keys=keys, audience=trust.origin)
            answers = (counter.errand, counter.seller, counter.prev)
            if answers != (errand, seller, jws.digest(each.offer)):
                raise jws.TokenError("does not answer its offer")
    except jws.TokenError as fault:
        yield f"In round {each.round} of the transcript, the {turn} {fault}."
