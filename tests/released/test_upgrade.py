"""What the release stored opens under today's code, whole. story.py tells what is in it."""

import json
import lzma
from contextlib import ExitStack
from pathlib import Path
from zipfile import ZipFile

import pytest
from standardwebhooks import Webhook

from tests.approvals.receivers import Hooks
from tests.support.fixtures.servers import scratch_database
from tests.support.processes import Installation, eventually
from tests.support.razorpay_standin import StandIn

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
SENTENCES = {"summary", "message"}

# Before any worker runs: send the webhook to this test's receiver, note the balances, and let the
# rail's sweep end the order whose time to pay is long over, so that it races with no test.
ON_ARRIVAL = """
import json
from django.core.management import call_command
from approvals.models import Webhook
from kavach_site.celery import app
from kernel.models import Wallet

if {migrate}:
    call_command("migrate", verbosity=0)
Webhook.objects.update(url={url!r})
print(json.dumps(list(Wallet.objects.order_by("id").values("id", "balance", "held"))))
app.loader.import_default_modules()
app.tasks["kernel.ask_rails"]()
"""

STORED_SECRETS = """
import json
from django.db import connection

with connection.cursor() as cursor:
    cursor.execute("SELECT secret FROM approvals_webhook")
    print(json.dumps([secret for (secret,) in cursor.fetchall()]))
"""

# Many commands in one process. One that fails raises.
COMMANDS = """
import io, json
from django.core.management import call_command

replies = []
for arguments in {commands!r}:
    call_command(*arguments, "--json", stdout=(out := io.StringIO()))
    replies.append(json.loads(out.getvalue()))
print(json.dumps(replies))
"""


class Upgraded(Installation):
    """The released installation under today's code. `released` is what the release replied."""

    def __init__(self, folder, engine, hooks, **settings):
        super().__init__(folder, **settings)
        self.hooks, self.backup = hooks, HERE / engine / "backup.zip"
        self.released = records_of(engine)
        self.orders = self.released["orders"]

    def upgrade(self):
        """SQLite migrates itself in place. PostgreSQL is loaded as it was, and then migrated."""
        if postgresql := bool(self.env["DATABASE_URL"]):
            self.kavach("restore", self.backup)
        else:
            with ZipFile(self.backup) as home:
                home.extractall(self.home)
        self.wallets = self.python(ON_ARRIVAL.format(migrate=postgresql, url=self.hooks.url)).json
        self.start()
        # Read now, so that no test sees what another has changed.
        self.first_read = {label: self.read(label) for label in self.orders}
        self.first_retry = {
            label: self.post(each["agent"], "orders", each["request"], key=each["key"])
            for label, each in self.orders.items()
        }
        self.mandates = {
            agent: self.get(agent, f"mandates/{mandate['id']}")
            for agent, mandate in self.released["mandates"].items()
        }
        self.listed = [
            order["id"] for agent in self.mandates for order in self.get(agent, "orders")["items"]
        ]

    def get(self, agent, path):
        reply = self.http.get(f"/v1/{path}", headers=bearer(self.released["api_keys"][agent]))
        return reply.raise_for_status().json()

    def post(self, agent, path, body, *, key=None):
        headers = bearer(self.released["api_keys"][agent])
        headers |= {"Idempotency-Key": key} if key else {}
        return self.http.post(f"/v1/{path}", json=body, headers=headers)

    def read(self, label):
        order = self.orders[label]
        return self.get(order["agent"], f"orders/{order['order']['id']}")

    def approve(self, label, *, by):
        order = self.orders[label]["order"]
        return self.http.post(
            f"/v1/approvals/{order['id']}/answer",
            json={"approved": True, "digest": order["approval"]["digest"]},
            headers=bearer(self.released["tokens"][by]),
        )

    def commands(self, commands):
        commands = [list(map(str, arguments)) for arguments in commands]
        return self.python(COMMANDS.format(commands=commands)).json

    def file(self, name, text):
        (self.folder / name).write_text(text, "utf-8")
        return self.folder / name


@pytest.fixture(
    scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)]
)
def upgraded(request, tmp_path_factory):
    with ExitStack() as stack:
        razorpay, hooks = stack.enter_context(StandIn()), stack.enter_context(Hooks())
        settings = razorpay.settings()
        if request.param == "postgresql":
            settings["DATABASE_URL"] = stack.enter_context(scratch_database())
        made = Upgraded(tmp_path_factory.mktemp("released"), request.param, hooks, **settings)
        vars(razorpay.account).update(made.released["razorpay"])
        stack.enter_context(made.http)
        stack.callback(made.kill)
        made.upgrade()
        yield made


def records_of(engine):
    return json.loads(lzma.decompress((HERE / engine / "records.json.xz").read_bytes()))


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def changes(released, today, path=""):
    """Where `today` differs. New fields, and sentences for people, are no difference."""
    if isinstance(released, dict) and isinstance(today, dict):
        for name, value in released.items():
            if name not in today:
                yield f"{path}/{name} is gone"
            elif name not in SENTENCES:
                yield from changes(value, today[name], f"{path}/{name}")
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, pair in enumerate(zip(released, today, strict=True)):
            yield from changes(*pair, f"{path}/{index}")
    elif released != today:
        yield f"{path} was {released!r} and is {today!r}"


def at_rest(upgraded):
    """All orders but the one that the rail's sweep has ended."""
    return {label: each for label, each in upgraded.orders.items() if label != "open on Razorpay"}


def test_the_fixture_has_every_code_reason_and_ending(upgraded):
    orders = [each["order"] for each in upgraded.orders.values()]
    found = {}
    for order in orders:
        for each in [*order["violations"], *(order["approval"] or {}).get("reasons", ())]:
            found.setdefault(each["rule"], set()).add(each["code"])
    assert {rule: " ".join(sorted(codes)) for rule, codes in found.items()} == {
        "GR-4": "cart_token_invalid mandate_token_invalid payment_token_invalid "
        "quote_token_invalid",
        "GR-5": "frozen mandate_expired mandate_revoked quote_expired requote",
        "GR-6": "over_errand_budget over_mandate_budget over_order_cap too_many_units "
        "wrong_currency wrong_total",
        "GR-7": "attribute_mismatch attribute_missing attribute_unchecked category_not_allowed "
        "category_unchecked seller_not_allowed",
        "GR-8": "product_not_found_by_search",
        "GR-9": "cart_differs_from_quote cheaper_quote_open quote_already_used",
        "GR-10": "insufficient_funds",
        "GR-11": "errands_per_hour messages_per_seller operations_per_errand waiting_orders",
        "GR-12": "above_list above_threshold after_denial new_seller repeat_order rule_failed "
        "unreviewed_spend",
        None: "deadline_passed out_of_stock over_mandate_budget payee_changed quote_already_used "
        "unknown_product wrong_currency",
    }
    assert " ".join(sorted({order["state"] for order in orders})) == (
        "AUTHORIZED AWAITING_APPROVAL CANCELLED DENIED EXPIRED REFUSED SETTLED"
    )


def test_balances_and_holds_are_unchanged(upgraded):
    assert upgraded.wallets == upgraded.released["wallets"]


def test_each_order_reads_as_it_did(upgraded):
    released = {label: each["order"] for label, each in at_rest(upgraded).items()}
    assert list(changes(released, upgraded.first_read)) == []


def test_a_retry_gets_the_same_order_back(upgraded):
    released = {label: each["retry"] for label, each in at_rest(upgraded).items()}
    today = {
        label: {"status": reply.status_code, "body": reply.json()}
        for label, reply in upgraded.first_retry.items()
    }
    assert list(changes(released, today)) == []
    assert all(reply.headers["Idempotent-Replayed"] for reply in upgraded.first_retry.values())


def test_the_retries_ordered_and_spent_nothing(upgraded):
    assert sorted(upgraded.listed) == sorted(e["order"]["id"] for e in upgraded.orders.values())
    released = dict(upgraded.released["mandates"])
    released["rupees"] = {"spent": released["rupees"]["spent"]}  # the sweep has freed its hold
    assert list(changes(released, upgraded.mandates)) == []


def test_a_released_key_still_refuses_another_request(upgraded):
    paid = upgraded.orders["paid"]
    reply = upgraded.post("payer", "orders", paid["request"] | {"total": 1}, key=paid["key"])
    assert reply.json()["code"] == "idempotency_key_reused"


def test_waiting_orders_are_paid_on_the_released_digest(upgraded):
    """Once two people have approved the larger, it no longer raises the smaller one's tier."""
    for label, by in ("half approved", "second"), ("waiting", "approver"):
        upgraded.approve(label, by=by).raise_for_status()
        assert upgraded.read(label)["state"] == "SETTLED"


def test_a_released_quote_can_be_ordered(upgraded):
    reply = upgraded.post("patient", "orders", upgraded.released["unused_quote"], key="at last")
    assert reply.status_code == 201, reply.text


@pytest.mark.parametrize(
    ("label", "state", "price"),
    [("paid", "SETTLED", "100.00 USD"), ("paid in forints", "AWAITING_APPROVAL", "150,000 HUF")],
)
def test_an_agent_buys_again_at_the_same_price(upgraded, label, state, price):
    """The release gave forints no decimals, where ISO 4217 gives them two."""
    agent, before = upgraded.orders[label]["agent"], upgraded.orders[label]["order"]
    terms = {"mandate_id": before["mandate_id"], "goal": "The same again"}
    errand = f"errands/{upgraded.post(agent, 'errands', terms).json()['id']}"
    line = {"product_id": before["lines"][0]["product_id"], "quantity": 1}
    title = upgraded.released["titles"][line["product_id"]]
    upgraded.post(agent, f"{errand}/search", {"query": title}).raise_for_status()
    offer = {"seller_id": "shop", "lines": [line]}
    quote = upgraded.post(agent, f"{errand}/offers", offer).json()["quote"]
    cart = {name: quote[name] for name in ("lines", "tax", "shipping", "total", "currency")}
    order = upgraded.post(agent, "orders", {"quote_id": quote["id"], **cart}, key="again").json()
    assert (order["state"], order["total"]) == (state, before["lines"][0]["unit_price"])
    assert price in order["summary"]


def test_a_currency_in_use_keeps_its_decimals_and_any_other_gets_the_standards(upgraded):
    order = upgraded.first_read["paid in forints"]
    mandate = upgraded.mandates[order["agent_id"]]
    [wallet] = upgraded.commands([["wallet", "show", order["wallet_id"]]])
    assert (order["decimals"], mandate["decimals"], wallet["decimals"]) == (0, 0, 0)
    before_any_query = "from kernel.money import *; print([decimals_of('HUF'), decimals_of('IDR')])"
    assert upgraded.python(before_any_query).json == [0, 2]


def test_a_stranger_verifies_forints_without_knowing_their_decimals(upgraded, tmp_path):
    file, stranger = tmp_path / "evidence.json", Installation(tmp_path)
    order_id = upgraded.orders["paid in forints"]["order"]["id"]
    _, key = upgraded.commands([["audit", "export", order_id, "-o", file], ["audit", "key"]])
    assert "1,000 HUF" in file.read_text()
    assert stranger.kavach("verify", file, "--key", key["key"], "--json").json["ok"]
    assert not stranger.home.exists()


def test_the_undelivered_message_arrives_under_the_released_secret(upgraded):
    webhook = upgraded.released["webhook"]
    [post] = eventually(
        lambda: [p for p in upgraded.hooks.posts if p.headers["webhook-id"] == webhook["id"]]
    )
    assert Webhook(webhook["secret"]).verify(post.body, post.headers) == webhook["body"]


def test_the_released_webhooks_secret_is_now_encrypted(upgraded):
    stored = upgraded.python(STORED_SECRETS).json
    assert stored
    assert all(each.startswith("encrypted:") for each in stored)
    assert upgraded.released["webhook"]["secret"].removeprefix("whsec_") not in str(stored)


def test_the_order_that_was_open_on_razorpay_ends(upgraded):
    retry = upgraded.first_retry["open on Razorpay"].json()
    released = upgraded.orders["open on Razorpay"]["order"]
    assert (retry["id"], retry["state"]) == (released["id"], "EXPIRED")


def test_every_order_evidence_file_and_checkpoint_verifies(upgraded):
    """Last, so that the log also holds what the tests above added to it."""
    released = upgraded.released
    commands = [
        *(["audit", "replay", each["order"]["id"]] for each in upgraded.orders.values()),
        *(
            ["verify", upgraded.file(f"evidence-{n}.json", each["file"]), "--key", each["key"]]
            for n, each in enumerate(released["evidence"])
        ),
        *(
            ["audit", "verify", "--checkpoint", upgraded.file(f"checkpoint-{n}", note)]
            for n, note in enumerate(released["checkpoints"])
        ),
    ]
    assert [reply["ok"] for reply in upgraded.commands(commands)] == [True] * len(commands)


def test_a_backup_restored_frozen_pays_nothing_and_verifies(tmp_path):
    restored = Installation(tmp_path)
    restored.kavach("restore", HERE / "sqlite" / "backup.zip", "--frozen")
    orders = restored.kavach("order", "list", "--json").json
    stopped = [each for each in orders if each["approval"] and each["violations"]]
    assert any("frozen" in each["summary"] for each in stopped)
    assert "AWAITING_APPROVAL" not in {each["state"] for each in orders}
    assert restored.kavach("audit", "verify", "--json").json["ok"]


def test_a_backup_of_sqlite_restores_and_verifies(tmp_path):
    """That of PostgreSQL is how `upgraded` is made."""
    restored = Installation(tmp_path)
    restored.kavach("restore", HERE / "sqlite" / "backup.zip")
    report = restored.kavach("audit", "verify", "--json").json
    assert (report["ok"], report["orders"]) == (True, len(records_of("sqlite")["orders"]))
