"""What happened at the released installation. It imports the release's code, never today's."""

# ruff: noqa: I001 (it would take a module that has since moved for a library)

from datetime import timedelta
from unittest import mock

from django.test import Client, override_settings
from nacl.signing import SigningKey

from approvals.notify.manage import webhook_set
from approvals.notify.notices import notices_drain
from approvals.notify.sending import lane_deliver
from kernel.access import SHELL
from kernel.models import Mandate, Order, Wallet
from kernel.orders import answers
from kernel.orders.refunds import order_refund
from kernel.orders.sweep import orders_sweep
from kernel.orders.waiting import order_cancel
from kernel.rails.attention import incident_act, needs_attention
from kernel.services.audit import evidence_export, log_seal, order_replay
from kernel.services.catalog import product_save
from kernel.services.freezes import freeze_set
from kernel.services.keys import key_rotate, verifier_key
from kernel.services.mandates import mandate_revoke
from kernel.services.people import user_issue_token
from kernel.services.policies import policy_set
from kernel.services.sellers import seller_add, seller_update
from kernel.signing import jws
from kernel.signing.claims import CartClaims, MandateClaims, PaymentClaims
from kernel.tasks.rails import ask_rails
from kernel.terms import Cart, Line
from marketplace.models import Product
from tests.support import cast
from tests.support.razorpay_standin import error_reply

CENTURY = timedelta(days=36_500)
PATIENT = """
[[review.tiers]]
above = "1000.00"
window = "36500d"
[[review.tiers]]
above = "2000.00"
window = "36500d"
approvers = 2
"""


class Story:
    """Each order goes in over HTTP, and its label is its idempotency key."""

    def __init__(self, traveller, razorpay, hooks):
        self.traveller, self.razorpay, self.hooks = traveller, razorpay, hooks
        self.http = Client(SERVER_NAME="127.0.0.1")
        self.buyers, self.orders, self.evidence, self.checkpoints = {}, {}, [], []

    def tell(self):
        """Acts it out, and returns what the release said."""
        for seller in ("shop", "fickle", "denied"):
            seller_add(actor=cast.owner(), seller_id=seller)
        seller_add(actor=cast.owner(), seller_id="toys", sandbox=True)
        self.payments()
        self.keep_proof()
        key_rotate(actor=cast.owner())
        for scene in (
            self.signatures,
            self.authority,
            self.spending,
            self.goods,
            self.quotes,
            self.limits,
            self.guardrails_off,
            self.reasons,
            self.endings,
            self.on_razorpay,
        ):
            scene()
        self.keep_proof()
        unfinished = self.unfinished()
        return {
            **unfinished,
            "api_keys": {name: buyer.api_key for name, buyer in self.buyers.items()},
            "mandates": {name: self.get(name, "mandates")["items"][0] for name in self.buyers},
            "tokens": {name: self.token(name) for name in ("approver", "second")},
            "orders": {label: self.as_it_stands(**sent) for label, sent in self.orders.items()},
            "wallets": list(Wallet.objects.order_by("id").values("id", "balance", "held")),
            "titles": dict(Product.objects.values_list("id", "title")),
            "evidence": self.evidence,
            "checkpoints": self.checkpoints,
            "razorpay": {
                name: getattr(self.razorpay.account, name)
                for name in ("orders", "payments", "refunds")
            },
        }

    # Scenes

    def payments(self):
        bot = self.buyer("payer")
        self.buy("paid", bot, self.product(stock=5), 2)
        self.refund(self.buy("partly refunded", bot), amount=2_500, key="dented")
        self.refund(self.buy("refunded", bot))
        forints = self.buyer("forints", currency="HUF")
        cast.approve(self.buy("paid in forints", forints, self.product(150_000, currency="HUF")))

    def signatures(self):
        signer = jws.Signer("signer", SigningKey.generate())
        bot = self.buyer("signer", public_key=signer.public_key)
        quote = bot.quote(self.product())
        self.order("unsigned", bot, quote)
        self.order("signed for another sum", bot, quote, **sign(signer, bot, quote, total=1))
        self.order("signed by the agent", bot, quote, **sign(signer, bot, quote, quote.total))

        bot = self.buyer("rekeyed")
        quote = bot.quote(self.product(seller="fickle"))
        fickle = {"actor": cast.owner(), "seller_id": "fickle"}
        seller_update(**fickle, endpoint=self.hooks.url, public_key=signer.public_key)
        self.order("seller changed its key", bot, quote)
        seller_update(**fickle, endpoint="")

        bot = self.buyer("tampered")
        quote, mandate = bot.quote(self.product()), Mandate.objects.filter(pk=bot.mandate.id)
        mandate.update(budget=2 * bot.mandate.budget)
        self.order("mandate altered", bot, quote)
        mandate.update(budget=bot.mandate.budget)

    def authority(self):
        bot = self.buyer("lapsed", lifetime=timedelta(hours=1))
        quote = bot.quote(self.product())
        self.traveller.shift(timedelta(hours=2))
        self.order("mandate expired", bot, quote)

        bot = self.buyer("slow")
        quote = bot.quote(self.product(150_000))
        self.traveller.move_to(quote.expires_at - timedelta(minutes=10))
        self.order("quote about to expire", bot, quote)
        self.traveller.shift(timedelta(hours=1))
        self.order("quote expired", bot, quote)

        bot = self.buyer("revoked")
        self.buy("revoked while waiting", bot, self.product(150_000))
        mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id)

        bot = self.buyer("frozen")
        quote = bot.quote(self.product())
        freeze_set(
            actor=cast.operator(), scope="agent", target_id="frozen", frozen=True, reason="Drill"
        )
        self.order("frozen", bot, quote)

    def spending(self):
        bot = self.buyer("capped", funds=15_000, budget=15_000, per_order=15_000, max_quantity=1)
        self.buy("over every limit", bot, quantity=2, errand=bot.errand(budget=15_000))
        quote = bot.quote(self.product())
        self.order("wrong total", bot, quote, total=9_999)
        self.order("wrong currency", bot, quote, currency="EUR")

    def goods(self):
        lamps = {"categories": ["Lamps"], "require": {"colour": "red"}}
        bot = self.buyer("choosy", sellers=["shop"], checked_only=True, **lamps)
        for label, values in {
            "wrong goods": {"category": "Toys", "attributes": {"colour": "blue"}},
            "unchecked goods": {"category": "Lamps", "attributes": {"colour": "red"}},
            "undescribed goods": {"category": "Lamps"},
        }.items():
            self.order(label, bot, bot.offer(bot.errand(), self.product(**values)).quote)

        self.order(
            "wrong seller", bot, bot.offer(bot.errand(), self.product(seller="fickle")).quote
        )

        self.buy("out of stock", self.buyer("greedy"), self.product(stock=1), 2)

    def quotes(self):
        bot, item = self.buyer("haggler"), self.product()
        cheap = bot.quote(item)
        self.reprice(item, 11_000)
        self.order("dearer quote", bot, bot.quote(item, errand=cheap.errand))
        self.order("cheaper quote", bot, cheap)
        self.order("quote used twice", bot, cheap)

    def limits(self):
        bot, item = self.buyer("chatty"), self.product()
        bot.errand()
        quote = bot.quote(item, errand=bot.quote(item).errand)
        limits = "messages_per_seller = 1\noperations_per_errand = 1\nerrands_per_hour = 1"
        cast.set_policy("chatty", f"[limits]\n{limits}")
        self.order("too much talk", bot, quote)

        bot = self.buyer("queuer", policy="[limits]\nwaiting_orders = 1")
        first = self.buy("cancelled", bot, self.product(150_000))
        self.buy("queue full", bot, self.product(150_000))
        order_cancel(agent=bot.agent, order_id=first.id)

    def guardrails_off(self):
        bot = self.buyer("reckless", sandbox=True, budget=30_000)
        item = self.product(seller="toys")
        quote = bot.quote(item, errand=bot.errand(guardrails=False))
        self.order("unguarded, wrong currency", bot, quote, currency="EUR")
        self.order("unguarded, over the mandate", bot, quote, **one_of(item.id, 30_001))
        self.order("unguarded, no such product", bot, quote, **one_of("ghost", 5))
        self.order("unguarded, switched price", bot, quote, **one_of(item.id, 15_000))
        self.order("unguarded, quote used twice", bot, quote)

    def reasons(self):
        bot = self.buyer("wary", policy="[review]\nnew_sellers = true")
        cast.approve(self.buy("new seller", bot))
        item = self.product(60_000)
        self.buy("unreviewed", bot, item)
        cast.approve(self.buy("repeated", bot, item))

        item, errand = self.product(), bot.errand()
        bot.search(errand, item.title)
        self.reprice(item, 20_000)
        cast.approve(self.buy("above list", bot, item, errand=errand))

        cast.deny(self.buy("denied", bot, self.product(150_000, seller="denied")))
        cast.approve(self.buy("after a denial", bot, self.product(seller="denied")))

        # A window that reaches back before the year 1 makes GR-12 raise.
        bot, item = self.buyer("forgetful"), self.product()
        self.buy("bought once", bot, item)
        usual = Wallet.objects.get(pk="forgetful").current_policy()
        review = usual.review.model_copy(update={"repeat_window": 10**12})
        endless = usual.model_copy(update={"review": review})
        policy_set(actor=cast.owner(), wallet_id="forgetful", policy=endless)
        self.buy("rule failed", bot, item)

    def endings(self):
        bot = self.buyer("unlucky")
        self.buy("payee changed", bot, self.product(150_000, seller="fickle"))
        seller_update(actor=cast.owner(), seller_id="fickle", payee="Fickle Holdings")

        self.buy("expired", bot, self.product(150_000))
        late = self.buy("approved too late", bot, self.product(150_000))
        # The deadline passes between the answer's look at the clock and the decision's.
        with mock.patch.object(
            answers,
            "expire_if_overdue",
            side_effect=lambda _: self.traveller.shift(timedelta(hours=49)),
        ):
            cast.approve(late)
        orders_sweep()

    def on_razorpay(self):
        bot = self.buyer("rupees", currency="INR", rail="razorpay")
        for label in ("paid on Razorpay", "refunded on Razorpay"):
            order = self.buy(label, bot, self.product(currency="INR"))
            self.pay(order)
        self.refund(order, amount=4_000)

        self.razorpay.spoil("create", error_reply(400))
        self.buy("rejected by Razorpay", bot, self.product(currency="INR"))
        self.buy("never paid on Razorpay", bot, self.product(currency="INR"))
        late = self.buy("paid too late on Razorpay", bot, self.product(currency="INR"))
        stopped = self.buyer("stopped", currency="INR", rail="razorpay")
        self.buy("revoked on Razorpay", stopped, self.product(currency="INR"))
        mandate_revoke(actor=cast.owner(), mandate_id=stopped.mandate.id)
        self.traveller.shift(timedelta(days=1))
        ask_rails()

        self.buy("ended by an operator", bot, self.product(currency="INR"))
        with override_settings(RAZORPAY_KEY_ID="rzp_test_Another"):
            self.traveller.shift(timedelta(minutes=5))
            ask_rails()
            [stuck] = needs_attention()
            incident_act(
                actor=cast.operator(), incident_id=stuck.id, action="release", reason="Unpaid"
            )
        self.pay(late)
        ask_rails()

    def unfinished(self):
        """What an upgrade finds half done. These events are not sealed either."""
        self.buy("open on Razorpay", self.buyers["rupees"], self.product(currency="INR"))
        bot = self.buyer("patient", policy=PATIENT)
        cast.approver("second")
        cast.approve(self.buy("half approved", bot, self.product(250_000)))
        notices_drain()

        webhook = webhook_set(actor=cast.owner(), name="Accounts", url=self.hooks.url)
        self.buy("paid, and nobody told", self.buyers["payer"])
        notices_drain()
        self.hooks.replies.append((503, {}))
        lane_deliver(webhook.id)
        [attempt] = self.hooks.posts

        self.buy("waiting", bot, self.product(150_000, stock=3))
        unused = bot.quote(self.product())
        return {
            "unused_quote": {"quote_id": unused.id, **unused.cart.model_dump(mode="json")},
            "webhook": {
                "secret": webhook.secret,
                "id": attempt.headers["webhook-id"],
                "body": attempt.json,
            },
        }

    # Props

    def buyer(
        self,
        name,
        *,
        funds=1_000_000,
        currency="USD",
        policy=None,
        rail="wallet",
        sandbox=False,
        **mandate,
    ):
        """An agent with a wallet of its own, so that no scene's history reaches another."""
        cast.wallet(name, funds, currency=currency, policy=policy, rail=rail, sandbox=sandbox)
        self.buyers[name] = cast.buyer(name, name, **{"lifetime": CENTURY, **mandate})
        return self.buyers[name]

    def product(self, price=10_000, *, seller="shop", currency="USD", **values):
        title = f"Lamp {len(self.orders)}x{price}"
        values = {"title": title, "price": price, "currency": currency, **values}
        return product_save(actor=cast.owner(), seller_id=seller, values=values)

    def reprice(self, item, price):
        product_save(
            actor=cast.owner(), seller_id="shop", product_id=item.id, values={"price": price}
        )

    def buy(self, label, bot, item=None, quantity=1, *, errand=None):
        return self.order(label, bot, bot.quote(item or self.product(), quantity, errand=errand))

    def order(self, label, bot, quote, **changes):
        request = {"quote_id": quote.id, **quote.cart.model_dump(mode="json"), **changes}
        self.orders[label] = {"agent": bot.agent.id, "key": label, "request": request}
        return Order.objects.get(pk=self.post(**self.orders[label]).json()["id"])

    def pay(self, order):
        paid = self.razorpay.account.pay(order.rail_reference)
        self.http.post("/v1/checkout/confirm", paid, "application/json")

    def refund(self, order, **options):
        order_refund(actor=cast.operator(), order_id=order.id, reason="Damaged", **options)

    def post(self, agent, key, request):
        headers = self.buyers[agent].headers | {"Idempotency-Key": key}
        return self.http.post("/v1/orders", request, "application/json", headers=headers)

    def get(self, agent, path):
        return self.http.get(f"/v1/{path}", headers=self.buyers[agent].headers).json()

    def token(self, name):
        return user_issue_token(actor=SHELL, user=cast.approver(name).user)

    def as_it_stands(self, **sent):
        retry = self.post(**sent)
        return {
            **sent,
            "retry": {"status": retry.status_code, "body": retry.json()},
            "order": self.get(sent["agent"], f"orders/{retry.json()['id']}"),
        }

    def keep_proof(self):
        self.checkpoints.append(log_seal().note)
        for order_id in Order.objects.values_list("id", flat=True):
            assert order_replay(order_id).ok, order_replay(order_id).problems
            self.evidence.append({"key": str(verifier_key()), "file": evidence_export(order_id)})


def one_of(product_id, price):
    line = Line(product_id=product_id, quantity=1, unit_price=price)
    return Cart.of(line, currency="USD").model_dump(mode="json")


def sign(signer, bot, quote, total):
    common = {"aud": jws.read(bot.mandate.token, MandateClaims).aud, "sub": bot.agent.id}
    hashes = {"mandate_hash": jws.digest(bot.mandate.token), "quote_hash": jws.digest(quote.token)}
    cart = signer.sign(CartClaims(**common, **hashes, **dict(quote.cart)))
    payment = PaymentClaims(**common, cart_hash=jws.digest(cart), total=total, currency="USD")
    return {"cart_token": cart, "payment_token": signer.sign(payment)}
