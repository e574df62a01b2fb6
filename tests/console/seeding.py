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
from kernel.orders.refunds import order_refund
from kernel.services.catalog import review_save
from tests.support import cast
from tests.support.evals import SOUND, trial


def seed(closed_port):
    owner, bot = cast.owner(), cast.buyer("procurement-assistant")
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


def addresses():
    """Every page of every kind of record, for the newest live one."""
    own = ("index", "attention", "freeze", "unfreeze", "token", "codes", "apps", "password_change")
    yield from (reverse(f"admin:{name}") for name in own)
    for model, model_admin in admin.site._registry.items():
        field = model_admin.sandbox_field
        live = {field: False} if field and model._meta.model_name != "event" else {}
        record = model.objects.filter(**live).latest("pk")
        yield from (list_url(model), url_of(record))
        for page in model_admin.pages:
            if page.icon not in ("", "download"):
                yield url_of(record, page.name) if page.of_record else list_url(model, page.name)
