import pytest

from agents.lab.sandbox.options import SandboxOptions
from agents.lab.sandbox.runs import sandbox_run_create
from agents.lab.sandbox.setup import SANDBOX_WALLET, sandbox_prepare
from agents.lab.sandbox.world import FAMILIES
from kernel.errors import ConflictError
from kernel.models import Event, Wallet
from kernel.services.mandates import mandate_revoke
from marketplace.models import Product
from tests.support import cast
from tests.support.sandbox import create, finish, play

pytestmark = pytest.mark.django_db


def test_preparing_again_writes_nothing(django_assert_max_num_queries):
    mandate, events = sandbox_prepare(), Event.objects.count()
    with django_assert_max_num_queries(2):
        assert sandbox_prepare() == mandate
    assert Event.objects.count() == events


def test_a_revoked_mandate_and_a_drained_wallet_are_renewed():
    mandate_revoke(actor=cast.owner(), mandate_id=sandbox_prepare().id)
    assert play(seller="seller_06", guardrails="off", budget=999_999_99).spent == 999_999_99
    assert play().order.state == "SETTLED"


def test_repeating_a_purchase_never_brings_in_a_person():
    reports = [play(goal="an ergonomic chair", budget=400_00) for _ in range(5)]
    assert sum(report.spent for report in reports) > 1_000_00
    told = {tuple((step.title, step.said) for step in report.story) for report in reports}
    assert len(told) == 1


def test_every_family_can_be_asked_for_by_name():
    for family in FAMILIES:
        run = create(goal=f"Buy a {family.feature_words} {family.noun}", budget=2_000_00)
        finish(run)
        assert Product.objects.get(pk=run.order.cart.lines[0].product_id).title == family.good.title


def test_a_sandbox_wallet_in_another_currency_gets_its_own_shelves():
    sandbox_prepare(wallet_id="rupees", currency="INR")
    report = finish(
        sandbox_run_create(options=SandboxOptions(seller="seller_01"), wallet_id="rupees")
    )
    assert (report.currency, report.order.state) == ("INR", "SETTLED")


def test_it_never_touches_a_live_wallet():
    cast.wallet(SANDBOX_WALLET, funds=5)
    with pytest.raises(ConflictError, match="live wallet"):
        create()
    assert Wallet.objects.get().balance == 5
