"""Is the log intact? The chains hold, they are sealed, and the rows say what the events say."""

from collections.abc import Iterator, Sequence

from kernel.formats import jws, merkle
from kernel.formats.events import GENESIS, event_hash, leaf_entry, link_prefix
from kernel.formats.notes import NoteError, TreeHead
from kernel.formats.trust import Trust
from kernel.replay.dossier import AnswerRow, Dossier, Link, OrderRecord
from kernel.replay.history import TERMS_EVENTS, History, event_read


def chains_hold(dossier: Dossier, history: History, trust: Trust) -> Iterator[str]:
    for chain, links in _chains(dossier).items():
        if not links:
            yield f"The events of {chain} are missing."
        yield from _first_broken_link(chain, links)


def _first_broken_link(chain: str, links: Sequence[Link]) -> Iterator[str]:
    prev = GENESIS
    for seq, link in enumerate(links, start=1):
        if event_hash(link.body) != link.hash:
            yield f"Event {seq} of {chain} was altered: it does not match its hash."
            return
        if not link.body.startswith(link_prefix(chain, seq, prev)):
            event_read(link.body)  # a later format is unverifiable, not broken
            yield f"Event {seq} of {chain} is missing, or does not follow the one before it."
            return
        prev = link.hash


def chains_are_sealed(dossier: Dossier, history: History, trust: Trust) -> Iterator[str]:
    try:
        tree = TreeHead.open(dossier.checkpoint, trust.keys)
    except NoteError as fault:
        yield f"The checkpoint {fault}."
        return
    chains = _chains(dossier)
    for proof in dossier.proofs:
        entry = leaf_entry(proof.chain, proof.seq, proof.hash)
        path = [bytes.fromhex(each) for each in proof.path]
        links = chains.get(proof.chain, [])
        event = f"event {proof.seq} of {proof.chain}"
        if not merkle.included(
            entry, index=proof.index, size=tree.size, proof=path, root=tree.root
        ):
            yield f"The inclusion proof for {event} does not lead to the checkpoint's root."
        elif not 1 <= proof.seq <= len(links):
            yield f"The log sealed {event}, which is missing."
        elif links[proof.seq - 1].hash != proof.hash:
            yield f"The log sealed another {event} than the one on record."
    proven = {(proof.chain, proof.seq) for proof in dossier.proofs}
    for chain, links in chains.items():
        if links and (chain, len(links)) not in proven:
            yield f"No inclusion proof covers event {len(links)} of {chain}."


def _chains(dossier: Dossier) -> dict[str, list[Link]]:
    order = dossier.order
    return {f"order:{order.id}": dossier.events, f"errand:{order.errand}": dossier.errand_events}


def order_matches_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    first, last = history.decisions[0], history.decisions[-1]
    facts, drafted, latest = first.facts, history.events[0], history.moves[-1]
    asked = next((event.data for event in reversed(history.of(*TERMS_EVENTS))), {})
    recorded = {
        "state": latest.data["state"],
        "agent": facts.agent.id,
        "wallet": facts.wallet.id,
        "mandate": facts.mandate.terms.jti,
        "period": first.event.data["facts"]["mandate"].get("period"),
        "errand": facts.errand.id,
        "seller": facts.seller.id,
        "payee": facts.seller.payee,
        "ship_to": first.ship_to.id if first.ship_to else None,
        "kind": first.kind,
        "idempotency_key": drafted.data["idempotency_key"],
        "cart": first.event.data["facts"]["cart"],
        "total": facts.cart.total,
        "currency": facts.cart.currency,
        "rail": facts.wallet.rail,
        "sandbox": facts.wallet.sandbox,
        "decision": last.event.data["decision"],
        "ending": latest.data.get("ending", ""),
        "digest": asked.get("digest", ""),
        "deadline": asked.get("deadline"),
        "created_at": drafted.at,
        "changed_at": latest.at,
    }
    for name, value in recorded.items():
        if getattr(record.order, name) != value:
            yield f"The order's {name} is not what its events record."
    if record.shown != asked.get("shown", ""):
        yield "The terms shown to the approver are not those that the events record."


def address_matches_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    judged = history.decisions[0].ship_to
    if record.address and (judged is None or jws.digest(record.address) != judged.hash):
        yield "The address is not the one that the order was decided on."


def answers_match_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    recorded = [
        AnswerRow(by=event.actor, via=event.via, at=event.at, **event.data)
        for event in history.of("order.answered")
    ]
    if record.answers != recorded:
        yield "The answers are not those that the events record."


def transcript_matches_events(dossier: Dossier, history: History, trust: Trust) -> Iterator[str]:
    if dossier.order.kind != "signed":
        return
    talk = [
        event
        for event in History(dossier.errand_events).of("errand.offered", "errand.countered")
        if event.data["seller"] == dossier.order.seller
    ]
    offers = {e.data["round"]: e.data["token"] for e in talk if e.action == "errand.offered"}
    counters = {e.data["round"]: e.data for e in talk if e.action == "errand.countered"}
    for each in dossier.transcript:
        counter = counters.get(each.round, {"token": "", "seller_key": ""})
        recorded = (offers.get(each.round), counter["token"], counter["seller_key"])
        if (each.offer, each.counter, each.seller_key) != recorded:
            yield f"Round {each.round} of the transcript is not what the errand's events record."
    if dossier.quote.model_dump() not in (counter["quote"] for counter in counters.values()):
        yield "The quote is not one that the errand's events record."
