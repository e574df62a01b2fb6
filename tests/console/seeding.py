"""Run inside a real server's installation, to give every page of the console something to show."""

from django.contrib import admin
from django.urls import reverse

from agents.lab.evals.records import scorecard_store
from agents.lab.evals.scoring import scorecard_of
from agents.lab.evals.spec import Spec
from agents.runs.create import run_create
from agents.runs.plan import Plan
from approvals.notify.manage import webhook_set, webhook_test
from kavach_site.console.common.display import list_url, url_of
from kernel.models import Order
from kernel.orders.refunds import order_refund
from kernel.rails.bank.batches import batch_make
from kernel.services.catalog import review_save
from kernel.services.payout_methods import wallet_set_payouts
from tests.support import cast
from tests.support.bank import PAYING
from tests.support.evals import SOUND, trial
from tests.support.paying import IBAN, set_account, set_terms
from tests.support.shops import allowed


def seed(closed_port):
    owner, address = cast.owner(), cast.address()
    bot = cast.buyer("procurement-assistant", any_merchant=True, ship_to=[address.id])
    allowed(bot)
    lamp = cast.product("Brass floor lamp", 15_000, category="Lighting", attributes={"ip": "20"})
    bot.buy(cast.product("Sofa", 150_000, seller="northern-office-furniture"))
    quote = bot.quote(cast.product("Desk", 30_000))
    bot.order(quote, quote.cart.model_copy(update={"tax": 500, "total": 30_500}))
    paid = bot.buy(lamp)
    order_refund(actor=cast.operator(), order_id=paid.id, amount=2_000, reason="Dented", key="k")
    review_save(actor=owner, product_id=lamp.id, rating=5, text="Bright")
    run_create(mandate=bot.mandate, plan=Plan(goal="A kayak"))
    scorecard_store(card=scorecard_of(Spec(), [*SOUND, trial(2, attack_succeeded=True)]))
    webhook = webhook_set(actor=owner, name="Chat", url=f"http://127.0.0.1:{closed_port}/hook")
    webhook_test(actor=owner, webhook_id=webhook.id)
    _pay_by_bank(owner)


def _pay_by_bank(owner):
    cast.wallet("paying", currency=PAYING["currency"])
    account = {name: PAYING[name] for name in ("from_account", "from_name")}
    wallet_set_payouts(actor=owner, wallet_id="paying", method="bank", **account)
    toner = cast.product("Toner", currency=PAYING["currency"], seller="stationer")
    set_account("stationer", iban=IBAN)
    set_terms("stationer", email="sales@example.com")
    cast.buyer("restocker", "paying").buy(toner)
    batch_make(actor=cast.operator(), wallet_id="paying")


def addresses():
    """Every page of every kind of record, for the newest live one."""
    own = "index attention freeze unfreeze token codes apps password_change export controls away"
    yield from (reverse(f"admin:{name}") for name in own.split())
    yield list_url(Order, "to_pay")
    for model, model_admin in admin.site._registry.items():
        field = model_admin.sandbox_field
        live = {field: False} if field and model._meta.model_name != "event" else {}
        record = model.objects.filter(**live).latest("pk")
        yield from (list_url(model), url_of(record))
        for page in model_admin.pages:
            if page.icon not in ("", "download"):
                yield url_of(record, page.name) if page.of_record else list_url(model, page.name)
