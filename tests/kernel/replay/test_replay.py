from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from django.db.models import F
from nacl.signing import SigningKey

from kernel import clock, models
from kernel.errors import NotFoundError
from kernel.formats import jws
from kernel.formats.claims import MandateClaims
from kernel.keys import keyring
from kernel.models import Event, LedgerEntry, Order, UnsealedHead
from kernel.orders.change import NEXT_STATES
from kernel.orders.sweep import orders_sweep
from kernel.orders.waiting import order_cancel
from kernel.replay.decision import MOVES
from kernel.replay.evidence import evidence_verify
from kernel.rules.current import VERSION, Verdict
from kernel.rules.versions import VERSIONS
from kernel.services.audit import evidence_export, order_replay
from kernel.services.freezes import freeze_set
from kernel.services.transcripts import offer_record
from kernel.terms import OfferLine
from tests.support import cast, tampering
from tests.support.books import assert_books_agree
from tests.support.tampering import data_of

pytestmark = pytest.mark.django_db


def failed(replay):
    return {aspect for aspect, verdict in replay.verdicts.items() if verdict == "fail"}


def test_an_order_in_any_state_replays_here_and_from_its_file():
    bot = cast.buyer()

    def large():
        return bot.buy(cast.product("टेबल 🪑", 110_000))

    bot.buy(cast.product())
    quote = bot.quote(cast.product())
    bot.order(quote, quote.cart.model_copy(update={"total": 1, "currency": "EUR"}))
    cast.approve(large())
    cast.deny(large())
    order_cancel(agent=bot.agent, order_id=large().id)
    large()
    with time_machine.travel(clock.now() + timedelta(days=3)):
        orders_sweep()
    large()
    for frozen in (True, False):
        freeze_set(actor=cast.operator(), scope="all", frozen=frozen, reason="Drill")
    large()
    states = ["SETTLED", "REFUSED", "SETTLED", "DENIED", "CANCELLED", "EXPIRED", "REFUSED"]
    assert sorted(order.state for order in Order.objects.all()) == sorted(
        [*states, "AWAITING_APPROVAL"]
    )
    assert_books_agree()
    for order in Order.objects.all():
        assert evidence_verify(evidence_export(order.id), keyring().trust.keys).problems == ()


def test_an_order_refused_for_forged_tokens_has_valid_signatures_because_it_says_so():
    bot = cast.buyer()
    order = bot.order(bot.quote(cast.product()), cart_token="a.b.c", payment_token="")
    assert ("GR-4", "cart_token_invalid") in cast.broken(order)
    assert order_replay(order.id).ok

    def hide_why(events):
        data_of(events, "order.decided")["decision"]["violations"] = []

    tampering.rewrite(order, hide_why)
    tampering.rebuild_log()
    assert order_replay(order.id).signatures == "fail"


def test_offers_that_crossed_and_a_seller_that_never_answered_replay():
    bot, lamp = cast.buyer(), cast.product()
    errand = bot.errand()
    lines = [OfferLine(product_id=lamp.id, quantity=1)]
    offer_record(agent=bot.agent, errand_id=errand.id, seller_id="shop", lines=lines)
    order = bot.buy(lamp, errand=errand)
    bot.offer(errand, lamp, 2)
    assert order_replay(order.id).problems == ()


def test_an_unknown_order_is_an_error_and_not_a_verdict():
    with pytest.raises(NotFoundError):
        order_replay("ord_nothing")


def test_an_order_kept_out_of_the_log_does_not_pass():
    order = cast.buyer().buy(cast.product())
    UnsealedHead.objects.filter(chain=f"order:{order.id}").delete()
    assert failed(order_replay(order.id)) == {"log"}


ROW_CHANGES = [
    (Order, {"state": "REFUSED"}, {"log", "ledger"}, "order's state"),
    (Order, {"total": F("total") + 1}, {"log", "signatures", "ledger"}, "order's total"),
    (Order, {"refunded": 0}, {"ledger"}, "refunded amount"),
    (Order, {"payee": "thief"}, {"log", "ledger"}, "order's payee"),
    (Order, {"cart_json": "{"}, {"log"}, "order's cart"),
    (Order, {"decision_json": "{}"}, {"log"}, "order's decision"),
    (Order, {"shown_json": "{}"}, {"log"}, "shown to the approver"),
    (Order, {"cart_token": "x"}, {"signatures"}, "cart mandate"),
    (Order, {"receipt": ""}, {"signatures"}, "receipt is missing"),
    (Order, {"rail_reference": "order_x"}, {"ledger"}, "rail_reference"),
    (models.Mandate, {"token": "x"}, {"signatures"}, "intent mandate"),
    (models.Quote, {"token": "x"}, {"log", "signatures"}, "The quote"),
    (models.Exchange, {"offer_token": "x"}, {"log", "signatures"}, "transcript"),
    (models.Exchange, {"seller_key": "x"}, {"log", "signatures"}, "transcript"),
    (models.PolicyRevision, {"document": "{}"}, {"decision"}, "policy"),
    (models.Answer, {"by": "someone else"}, {"log"}, "answers"),
    (models.Hold, {"status": "released"}, {"ledger"}, "hold"),
    (models.Refund, {"amount": 1}, {"ledger"}, "refunds"),
    (LedgerEntry, {"amount": 1}, {"ledger"}, "Ledger entry payment:"),
    (LedgerEntry, {"order": None}, {"ledger"}, "missing from the ledger"),
    (Event, {"hash": "0" * 64}, {"log", "signatures"}, "was altered"),
    (Event, {"body": "nonsense"}, {"log"}, "was altered"),
    (models.Leaf, {"hash": "0" * 64}, {"log"}, "inclusion proof"),
    (models.Leaf, {"subtrees": ""}, {"log"}, "log is damaged"),
    (models.Checkpoint, {"note": "forged"}, {"log"}, "checkpoint"),
]


def test_an_altered_row_fails_the_verdicts_that_rest_on_it(full_order, subtests):
    tampering.take_control()
    for model, values, aspects, named in ROW_CHANGES:
        with subtests.test(f"{model.__name__} {list(values)}"), tampering.undone():
            model.objects.update(**values)
            replay = order_replay(full_order.id)
            assert failed(replay) == aspects
            assert named in " ".join(replay.problems)


def raise_the_threshold(events):
    data_of(events, "order.decided")["policy"]["review"]["tiers"][0]["above"] = 10**9


def empty_the_wallet(events):
    data_of(events, "order.decided")["facts"]["wallet"]["available"] = 0


def erase(action, nth=0):
    return lambda events: events.remove([e for e in events if e["action"] == action][nth])


def turn_the_answer_to_no(events):
    data_of(events, "order.answered")["approved"] = False


def show_a_lower_price(events):
    asked = data_of(events, "order.awaiting_approval")
    asked["shown"] = asked["shown"].replace("150000", "15000")


def sign_the_mandate_with_a_key_that_the_facts_vouch_for(events):
    forger = jws.Signer("kernel:forger", SigningKey.generate())
    facts = data_of(events, "order.decided")["facts"]
    facts["kernel_keys"][forger.kid] = forger.public_key
    facts["mandate"]["token"] = forger.sign(MandateClaims(**facts["mandate"]["terms"]))


def pay_someone_else(events):
    data_of(events, "order.settled")["entries"][0]["credit"] = "payee:thief"
    LedgerEntry.objects.filter(kind="payment").update(credit="payee:thief")


def garble_the_facts(events):
    data_of(events, "order.decided")["facts"] = [None]


FORGERIES = [
    (raise_the_threshold, "decision", "is not the wallet's policy"),
    (empty_the_wallet, "decision", "running the rules again gives refuse"),
    (erase("order.decided", 1), "decision", "which no decision or answer before it allows"),
    (erase("order.authorized"), "decision", "from AWAITING_APPROVAL to SETTLED"),
    (erase("order.answered"), "decision", "counts an approval that is not among the answers"),
    (turn_the_answer_to_no, "decision", "which no decision or answer before it allows"),
    (show_a_lower_price, "decision", "shown to the approver are not those that the order was"),
    (sign_the_mandate_with_a_key_that_the_facts_vouch_for, "signatures", "mandate token names a"),
    (pay_someone_else, "ledger", "change payee:thief by 150000"),
    (garble_the_facts, "decision", "malformed"),
]


def test_a_false_story_fails_even_when_the_real_key_has_sealed_it(full_order, subtests):
    for forge, aspect, named in FORGERIES:
        with subtests.test(named), tampering.undone():
            tampering.rewrite(full_order, forge)
            tampering.rebuild_log()
            replay = order_replay(full_order.id)
            assert aspect in failed(replay)
            assert named in " ".join(replay.problems)


def test_rules_of_an_unknown_version_are_unverifiable(full_order):
    tampering.rewrite(full_order, lambda e: data_of(e, "order.decided").update(rules_version=99))
    tampering.rebuild_log()
    replay = order_replay(full_order.id)
    assert (replay.ok, replay.decision, failed(replay)) == (False, "unverifiable", set())
    assert "rules version 99" in replay.problems[0]


def test_events_of_an_unknown_format_are_unverifiable(full_order, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("kernel.formats.events._OPENING", '{"v":2,"chain":"')
        tampering.rewrite(full_order, lambda events: None)
    tampering.rebuild_log()
    assert set(order_replay(full_order.id).verdicts.values()) == {"unverifiable"}


def test_old_orders_replay_under_their_own_rules_after_an_upgrade(monkeypatch):
    def stricter(facts, policy):
        return Verdict(outcome="refuse")

    bot = cast.buyer()
    old = bot.buy(cast.product())
    monkeypatch.setattr("kernel.orders.judge.decide", stricter)
    monkeypatch.setattr("kernel.orders.judge.VERSION", VERSION + 1)
    monkeypatch.setitem(VERSIONS, VERSION + 1, replace(VERSIONS[VERSION], decide=stricter))
    assert (old.state, bot.buy(cast.product()).state) == ("SETTLED", "REFUSED")
    assert_books_agree()


def test_replay_knows_the_moves_that_the_kernel_makes():
    made = {(before, after) for before, afters in NEXT_STATES.items() for after in afters}
    assert made == MOVES.keys() - {(None, "DRAFT")}
