"""Who may do what. A new page fails this test until it is listed here."""

from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver, reverse
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from agents.lab.evals.records import evaluation_start
from agents.lab.sandbox.setup import sandbox_prepare
from agents.runs.create import run_create
from agents.runs.plan import Plan
from approvals.notify.manage import webhook_set, webhook_test
from kavach_site.console.common.display import list_url, url_of
from kernel import clock
from kernel.access import SHELL
from kernel.models import Agent, Event, Order
from kernel.rails.bank.batches import batch_make
from kernel.services.catalog import review_save
from kernel.services.heartbeats import heartbeat_record
from kernel.services.payout_methods import wallet_set_payouts
from kernel.services.people import user_update
from tests.console.reading import soup
from tests.support import cast
from tests.support.bank import PAYER
from tests.support.paying import IBAN, set_account

OWNER, APPROVER, AUDITOR, OPERATOR = {"owner"}, {"approver"}, {"auditor"}, {"operator"}
READERS = OWNER | AUDITOR | OPERATOR
STAFF = READERS | APPROVER
READ = {"changelist": READERS, "change": READERS}
FREEZE = {"freeze": OPERATOR, "unfreeze": OPERATOR}
# Django's own pages, which are open to nobody unless a model lists one of its own.
STOCK = {"add": set(), "delete": set()}


def owners(*pages):
    return dict.fromkeys(pages, OWNER)


MODEL_PAGES = {
    "kernel.Order": READ
    | dict.fromkeys(["replay", "replays", "verdicts", "export", "printed"], READERS)
    | dict.fromkeys(["refund", "refund_lines", "receive", "repaid", "resend"], OPERATOR)
    | dict.fromkeys(["pay", "record", "release"], OPERATOR)
    | {"evidence": AUDITOR, "to_pay": READERS},
    "kernel.Payout": READ
    | dict.fromkeys(
        ["confirm", "forgotten", "fail", "returned", "retry", "redirect", "reconcile"], OPERATOR
    ),
    "kernel.PayoutBatch": READ
    | dict.fromkeys(["make", "answer", "download", "withdraw", "retry"], OPERATOR),
    "kernel.Errand": READ,
    "kernel.Hold": READ,
    "kernel.LedgerEntry": READ | {"export": READERS},
    "kernel.Event": READ | {"export": READERS, "verify": OPERATOR},
    "kernel.Wallet": READ
    | FREEZE
    | owners("add", "fund", "withdraw", "policy", "paying")
    | {"statement": READERS},
    "kernel.Agent": READ | FREEZE | owners("add", "rotate", "revoke", "sign", "assign", "unassign"),
    "kernel.Mandate": READ | owners("add", "revoke"),
    "kernel.Address": READ | owners("add", "erase"),
    "marketplace.Seller": READ
    | FREEZE
    | owners("add", "edit", "block", "block_domain", "unblock")
    | owners("add_shop", "move_shop"),
    "marketplace.Product": READ | owners("add", "upload", "edit", "marks", "review"),
    "marketplace.Review": READ | owners("edit", "remove"),
    "auth.User": dict.fromkeys(READ, OWNER | AUDITOR)
    | owners("add", "edit", "password", "away", "reset"),
    "agents.Run": READ,
    "agents.Evaluation": READ | {"run": OWNER | OPERATOR, "download": READERS},
    "approvals.Webhook": READ | owners("add", "edit", "test", "rotate", "remove"),
    "approvals.Delivery": READ | dict.fromkeys(["retry", "discard", "retry_all"], OPERATOR),
    "django_celery_beat.PeriodicTask": READ | {"edit": OPERATOR},
}
SITE_PAGES = {
    "index": READERS,
    "attention": READERS,
    "export": READERS,
    "act": OPERATOR,
    "controls": OWNER,
    "away": APPROVER,
    "token": STAFF,
    **FREEZE,
    **dict.fromkeys(["password_change", "codes", "apps", "jsi18n"], STAFF),
}
OTHER_ROUTES = {
    "/inbox/": APPROVER,
    "/inbox/history/": APPROVER,
    "/inbox/changes/": STAFF,
    "/demo/pay": STAFF,
    "/v1/sellers": STAFF,
    "/v1/orders": {"agent"},
    "/v1/mandates": {"agent"},
    "/v1/approvals": set(),
    "/metrics": set(),
}


@pytest.fixture
def one_of_everything(shop):
    owner = cast.owner()
    cast.address()
    wallet_set_payouts(actor=owner, wallet_id="main", method="external")
    shop.bot.buy(cast.product("Pen", 100))
    cast.wallet("euros", currency="EUR")
    wallet_set_payouts(
        actor=owner, wallet_id="euros", method="bank", from_account=PAYER, from_name="ACME"
    )
    ink = cast.product("Ink", 100, seller="inks", currency="EUR")
    set_account("inks", iban=IBAN)
    cast.buyer("euro-bot", "euros").buy(ink)
    batch_make(actor=cast.operator(), wallet_id="euros")
    review_save(actor=owner, product_id=shop.lamp.id, rating=5, text="Bright")
    run_create(mandate=shop.bot.mandate, plan=Plan(goal="A lamp"))
    evaluation_start(actor=owner, wallet=None, scenarios=40)
    webhook = webhook_set(actor=owner, name="Chat", url="http://127.0.0.1:9/hook")
    webhook_test(actor=owner, webhook_id=webhook.id)
    hourly = IntervalSchedule.objects.create(every=1, period="hours")
    PeriodicTask.objects.create(name="Report", task="reports.send", interval=hourly)
    heartbeat_record("audit", ok=False)
    sandbox_prepare()  # or the first visit to the floor would write to the log
    return shop


def console_routes():
    """The address of every page that the site serves, with the roles that may open it."""
    site = get_resolver().namespace_dict["admin"][1]
    names = {getattr(pattern, "name", None) for pattern in site.url_patterns}
    assert names - {None, "login", "logout", "connect"} == set(SITE_PAGES)
    for name, roles in SITE_PAGES.items():
        args = ["check", "audit", "again"] if name == "act" else []
        yield reverse(f"admin:{name}", args=args), roles

    for model, model_admin in admin.site._registry.items():
        pages, record = STOCK | MODEL_PAGES[model._meta.label], model.objects.earliest("pk")
        prefix = f"{model._meta.app_label}_{model._meta.model_name}_"
        patterns = {each.name.removeprefix(prefix): each for each in model_admin.urls}
        assert set(patterns) == set(pages), model
        for name, roles in pages.items():
            of_record = "object_id" in patterns[name].pattern.converters
            yield url_of(record, name) if of_record else list_url(model, name), roles


def test_every_page_opens_for_its_roles_and_for_nobody_else(one_of_everything, browse):
    clients = {role: browse(role) for role in STAFF}
    clients |= {"superuser": browse(), "agent": Client(headers=one_of_everything.bot.headers)}
    clients["nobody"] = Client()
    User.objects.filter(username="roleless").update(is_superuser=True)
    secrets = [*Agent.objects.values_list("key_hash", flat=True), cast.owner().user.password]
    events = Event.objects.count()

    for url, allowed in [*console_routes(), *OTHER_ROUTES.items()]:
        for who, client in clients.items():
            response = client.get(url)
            if who in allowed:
                assert response.status_code == 200, (who, url)
                page = response.getvalue().decode()
                assert not [secret for secret in secrets if secret in page], (who, url)
                continue
            assert turned_away(response), (who, url, response.status_code)
            if url.startswith("/admin/"):
                assert turned_away(client.post(url, {"reason": "x", "amount": "1"})), (who, url)
    assert Event.objects.count() == events


def turned_away(response):
    if response.status_code == 302:
        return response.url.startswith(("/admin/login/", "/inbox/"))
    return response.status_code in (401, 403, 404)


def test_no_role_can_save_or_delete_a_record_the_stock_way(shop, browse):
    everyone = browse(*sorted(STAFF))
    User.objects.update(is_superuser=True)
    for record in (shop.paid, shop.paid.hold, shop.paid.entries.get(), shop.paid.wallet):
        for url in (url_of(record), url_of(record, "delete"), list_url(type(record))):
            change = {"total": 1, "post": "yes", "action": "delete_selected"}
            assert everyone.post(url, change).status_code == 403, url
    assert Order.objects.get(pk=shop.paid.pk).total == 15_000


def test_a_list_cannot_be_filtered_by_a_secret(shop, browse):
    owner = browse("owner")
    assert owner.get(list_url(Agent), {"key_hash__startswith": "a"}).status_code == 400
    assert owner.get(list_url(User), {"password__startswith": "m"}).status_code == 400
    for by_way_of_a_filter in ("agent__key_hash", "wallet__orders__answers__user__password"):
        for url in (list_url(Order), list_url(Order, "export")):
            assert owner.get(url, {f"{by_way_of_a_filter}__startswith": "a"}).status_code == 400


def test_the_menu_and_buttons_offer_only_what_opens(shop, browse):
    operator = browse("operator")
    page = soup(operator.get(url_of(shop.paid.wallet)))
    links = {link["href"] for link in page.select("#nav-sidebar-apps a, .k-page a.k-button")}
    assert {url_of(shop.paid.wallet, "freeze"), "/demo/pay", "/v1/docs"} <= links
    assert [url for url in links if operator.get(url).status_code != 200] == []


def test_a_refusal_says_why_and_leads_back(browse):
    refusals = {
        "for the owner, operator or auditor role": browse("approver").get(list_url(Order)),
        "no such page or record": browse("owner").get("/admin/kernel/order/none/change/"),
        "an unknown filter": browse("owner").get(list_url(Order), {"colour": "red"}),
        "reload it and try again": Client(enforce_csrf_checks=True).post("/admin/login/"),
    }
    for cause, response in refusals.items():
        assert cause in response.text
        assert "Back to Kavach" in response.text


def sign_in(name, password=cast.PASSWORD, **options):
    form = {"username": name, "password": password, "next": "/admin/"}
    return Client().post("/admin/login/", form, **options)


@pytest.mark.django_db
def test_an_approver_is_led_to_the_inbox_and_someone_without_a_role_is_told_why():
    cast.approver()
    assert sign_in("approver", follow=True).redirect_chain[-1] == ("/inbox/", 302)
    cast.person("visitor")
    assert "You hold no role" in sign_in("visitor").text


def test_a_role_that_is_taken_away_stops_working_at_once(browse):
    auditor = browse("auditor")
    assert auditor.get(list_url(Order)).status_code == 200
    user_update(actor=SHELL, user=cast.auditor().user, groups=["approver"])
    assert auditor.get(list_url(Order)).status_code == 403


@pytest.mark.django_db
def test_guessing_pauses_one_name_at_one_address(time_machine):
    cast.owner(), cast.auditor()
    statuses = [sign_in("owner", "a wrong guess").status_code for _ in range(10)]
    assert statuses == [200] * 9 + [429]
    assert "Too many attempts" in sign_in("owner").text
    assert sign_in("auditor").status_code == 302
    assert sign_in("owner", REMOTE_ADDR="127.0.0.2").status_code == 302
    time_machine.move_to(clock.now() + timedelta(minutes=16))
    assert sign_in("owner").status_code == 302


@pytest.mark.django_db
def test_the_shell_can_end_a_pause(kavach):
    cast.owner()
    assert [sign_in("owner", "a wrong guess").status_code for _ in range(10)][-1] == 429
    assert kavach("user", "unlock", "owner").status == 0
    assert sign_in("owner").status_code == 302


def test_pages_allow_no_inline_or_foreign_script(browse):
    policy = browse("owner").get("/admin/")["Content-Security-Policy"]
    directives = {part.split()[0]: set(part.split()[1:]) for part in policy.split(";")}
    assert directives["default-src"] == {"'self'"}
    assert directives["script-src"] == {"'self'", "'unsafe-eval'"}
