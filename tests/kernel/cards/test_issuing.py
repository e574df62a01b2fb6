"""Making a card once, and who gets its number."""

import logging
from contextlib import closing
from datetime import timedelta

import pytest
import stripe as sdk
from django.apps import apps
from django.core import checks

from kernel.errors import KavachError
from kernel.models import Order, State, Wallet
from kernel.orders.identity import purchase_id
from kernel.rails.installed import rails_sweep
from kernel.rails.stripe.config import configured_account
from kernel.rails.stripe.gateway import Gateway
from kernel.services.agents import agent_add
from kernel.services.audit import evidence_export
from kernel.services.connections import agent_assign
from kernel.services.mandates import mandate_grant
from kernel.services.reconciliation import unmatched_open
from tests.support import cast, shops
from tests.support.chat_app import App, host
from tests.support.mcp_host import Host
from tests.support.stripe_issuing import (
    CARDHOLDER,
    LIMIT,
    PAYMENTS,
    cut_short,
    outage,
    reply_lost,
    request_lost,
)


def test_one_card_is_made_whatever_is_lost(company, stripe, standin):
    standin.faults["create"] += [request_lost, reply_lost, outage, cut_short]
    order = company.order()
    assert (company.view(order).next, company.fetch_card(order).status_code) == ("wait", 503)
    for _ in range(5):
        company.sweep(seconds=15)
    (form,) = stripe.forms.values()
    assert (form[LIMIT], form[PAYMENTS], form["status"]) == ("8000", "1", "active")
    assert (standin.calls.count("create"), company.view(order).next) == (5, "pay")


def test_a_card_whose_reply_was_lost_is_cancelled_after_its_order_ends(company, stripe, standin):
    standin.faults["create"].append(reply_lost)
    order = company.order()
    company.sweep(hours=2)
    assert company.view(order).state == State.EXPIRED
    assert [card["status"] for card in stripe.cards.values()] == ["canceled"]


def test_a_purchase_that_a_restore_forgot_meets_its_first_payment(company, stripe):
    forgotten = Order(agent_id="bot", idempotency_key="ticket-1")
    key, account = f"kavach-card-{purchase_id(forgotten)}", configured_account()
    with closing(Gateway(account)) as gateway:
        card = gateway.card_create(key=key, cardholder=CARDHOLDER, limit=8_000, currency="USD")
    stripe.webhook = None
    stripe.capture(stripe.authorize(card.id, 8_000))
    retry = cast.approve(company.bot.order(shops.claim(company.bot), key="ticket-1"))
    assert company.fetch_card(retry).json()["code"] == "card_unusable"
    company.sweep(seconds=15)
    assert (company.money(), list(stripe.cards)) == ((8_000, 0), [card.id])


def test_charges_on_a_card_that_a_restore_forgot_reach_an_operator_once(company, stripe, standin):
    stripe.capture(stripe.authorize(company.order().rail_reference, 8_000))
    with closing(Gateway(configured_account())) as gateway:
        card = gateway.card_create(key="lost", cardholder=CARDHOLDER, limit=5_000, currency="USD")
    stripe.force_capture(card.id, 5_000)

    def after(**later):
        company.traveller.shift(timedelta(**later))
        rails_sweep()
        return [(each.debit, each.amount) for each in unmatched_open()]

    standin.standing_fault = outage
    assert after(days=3) == []
    standin.standing_fault = None
    assert after(seconds=15) == [(True, 5_000)]
    stripe.refund(card.id, 2_000)
    assert after(hours=1) == after(hours=1) == [(True, 5_000), (False, 2_000)]
    assert company.money() == (8_000, 0)


def test_a_refusal_at_stripe_ends_the_order_and_names_the_cause(company, settings):
    settings.STRIPE_CARDHOLDER = "ich_typo"
    view = company.view(company.order())
    assert (view.state, company.money()) == (State.REFUSED, (0, 0))
    assert "No such cardholder: 'ich_typo'" in view.summary


def test_live_keys_need_the_setting_and_never_serve_the_sandbox(company, standin, settings):
    settings.STRIPE_SECRET_KEY = standin.key = "sk_live_standin"
    assert [each.id for each in checks.run_checks(tags=["kavach"])] == ["kavach.E004"]
    with pytest.raises(KavachError, match="KAVACH_LIVE_PAYMENTS"):
        company.order()
    settings.KAVACH_LIVE_PAYMENTS = True
    with pytest.raises(KavachError, match="not in INR"):
        cast.wallet("rupees", currency="INR", rail="card")
    cast.wallet("play", rail="card", sandbox=True)
    agent, key = agent_add(actor=cast.owner(), agent_id="player", sandbox=True)
    terms = {"agent_id": agent.id, "wallet_id": "play", "budget": 10_000, "any_merchant": True}
    player = cast.Buyer(agent, key, mandate_grant(actor=cast.owner(), **terms))
    assert "never uses a live Stripe key" in company.view(shops.allowed(player)).summary
    assert standin.calls == []
    assert company.view(company.order()).next == "pay"


def test_a_catalog_order_on_a_card_wallet_needs_no_card(company, standin):
    order = company.bot.buy(cast.product())
    assert (order.state, order.rail, Wallet.objects.get().rail) == (State.SETTLED, "wallet", "card")
    assert (company.fetch_card(order).json()["code"], standin.calls) == ("not_paid_by_card", [])


def test_only_the_agents_own_key_gets_the_number_and_only_while_it_can_pay(company, stripe):
    waiting = company.bot.order(shops.claim(company.bot))
    assert company.fetch_card(waiting).json()["code"] == "card_unusable"
    order = Order.objects.get(pk=cast.approve(waiting).id)
    other = cast.buyer("other")
    assert company.fetch_card(order, other).status_code == 404
    priya = cast.person("priya")
    agent_assign(actor=cast.owner(), agent_id="bot", user=priya.user)
    chat_app = host(App(priya).connect())
    assert "no tool gives the card" in chat_app.call("get_order", order_id=order.id)["next"]
    assert company.fetch_card(order, chat_app.buyer).json()["code"] == "invalid_api_key"
    reply = company.fetch_card(order)
    assert reply["Cache-Control"] == "no-store"
    assert reply.json().items() >= stripe.secrets[order.rail_reference].items()
    assert reply.json()["billing_address"]["city"] == "Austin"
    stripe.cards[order.rail_reference]["status"] = "inactive"
    assert "no longer active" in company.fetch_card(order).json()["message"]
    stripe.cards[order.rail_reference]["status"] = "active"
    stripe.authorize(order.rail_reference, 8_000)
    assert "has been used" in company.fetch_card(order).json()["message"]


def test_the_number_is_nowhere_else(company, stripe, standin, client, caplog, capfd, monkeypatch):
    monkeypatch.setattr(sdk, "log", "debug")
    for name in ("", "stripe", "kernel", "kavach_site"):
        caplog.set_level(logging.DEBUG, name)
    order, mcp = company.order(), Host(client, company.bot)
    number = stripe.secrets[order.rail_reference]["number"]
    standin.faults["retrieve"].append(cut_short)
    error = company.fetch_card(order)
    assert (error.status_code, company.fetch_card(order).json()["number"]) == (503, number)
    to_pay = mcp.call("get_order", order_id=order.id)
    assert "no tool gives the card" in to_pay["next"]
    assert not stripe.ask(stripe.request(order.rail_reference, 9_000))
    stripe.capture(stripe.authorize(order.rail_reference, 8_000))
    stripe.refund(order.rail_reference, 9_000)
    company.sweep(minutes=1)

    client.force_login(cast.owner().user)
    page = client.get(f"/admin/kernel/order/{order.id}/change/", follow=True).text
    assert "A charge of 90.00 USD was declined" in page
    assert "cannot be read" not in page
    places = {
        "database": [list(model._base_manager.values()) for model in apps.get_models()],
        "logs": caplog.text + "".join(capfd.readouterr()),
        "error": error.text,
        "mcp": [to_pay, mcp.call("get_order", order_id=order.id)],
        "evidence": evidence_export(order.id),
        "console": page,
    }
    assert all(
        order.rail_reference in str(places[each]) for each in ("database", "logs", "evidence")
    )
    assert [name for name, found in places.items() if number in str(found)] == []
