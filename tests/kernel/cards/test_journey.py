"""An agent pays a claimed order by card, through a real server and its worker."""

import json

from kavach_client import ClaimedLine, Kavach
from tests.support.processes import eventually
from tests.support.shops import PAGE

SETUP = """
import json
from kernel.access import SHELL
from kernel.services.people import user_issue_token
from tests.support import cast

cast.wallet(rail="card")
bot = cast.buyer(merchants=["paperco.example"])
print(json.dumps([bot.api_key, user_issue_token(actor=SHELL, user=cast.approver().user)]))
"""


def test_an_agent_pays_a_claimed_order_by_card(install, standin, stripe):
    site = install(**standin.settings, STRIPE_LOG="debug", KAVACH_LOG_LEVEL="debug")
    api_key, approvers_token = json.loads(site.python(SETUP).out.splitlines()[-1])
    site.start()
    stripe.webhook = stripe.listener = lambda body, signature: site.http.post(
        "/v1/webhooks/stripe", content=body, headers={"Stripe-Signature": signature}
    )

    with Kavach(site.url, api_key) as kavach:
        errand = kavach.start_errand(kavach.mandates()[0].id, "Paper")
        lines = [ClaimedLine(title="A4 paper", quantity=2, unit_price=4_000)]
        quote = kavach.claim(errand.id, PAGE, lines, total=8_000, currency="USD")
        order = kavach.order(quote, idempotency_key="ticket-1")
        site.http.post(
            f"/v1/approvals/{order.id}/answer",
            json={"approved": True, "digest": order.approval.digest},
            headers={"Authorization": f"Bearer {approvers_token}"},
        ).raise_for_status()
        assert kavach.wait_to_pay(order.id, timeout=60).next == "pay"
        card = kavach.card(order.id)
        number = card.number.get_secret_value()
        assert number not in f"{card!r} {card.model_dump_json()}"

        (card_id,) = (each for each, held in stripe.secrets.items() if held["number"] == number)
        # A machine that is too busy to decide in a second declines, and the shop tries again.
        eventually(lambda: stripe.authorize(card_id, 7_900)["approved"])
        stripe.capture(stripe.authorizations[-1])
        order = kavach.wait(order.id, timeout=60)
        assert (order.paid, kavach.verify_receipt(order).total) == (True, 7_900)

    site.web.stop()
    assert site.kavach("audit", "verify", "--json").json["ok"]
    files = [path for path in site.folder.rglob("*") if path.is_file()]
    assert card_id in site.web.output
    assert [path for path in files if number.encode() in path.read_bytes()] == []
