"""The objects of one purchase, for the examples."""

from typing import Any

Json = dict[str, Any]


def error(kind: str, code: str, message: str, param: str | None = None) -> Json:
    return {"type": kind, "code": code, "message": message, "param": param}


_NOW, _LATER, _TOKEN = "2027-01-11T09:30:00Z", "2027-01-13T09:30:00Z", "eyJhbGci.eyJhdWQi.c2ln"
_MANDATE_ID, _ERRAND_ID = "man_1a3030f1c40d52e87b1f06a9c3e", "err_1a3030f2a915be04c7d3f8261ab"
QUOTE_ID, _ORDER_ID = "quo_1a3030f2b7e8a41d09c6e5b372f", "ord_1a3030f2c3306f9d1e4ab85c720"
_PRODUCT_ID, _GOAL = "prd_1a3030e85b27c1e52b9a0400001", "Two desk lamps"
DIGEST = "n4bQgYhMfWWaL-qgxVrQFaO_TxsrC4Is0V1sFbDwCgg"

BUDGET_REQUEST: Json = {
    "id": "chg_1a3030f3d21c7b5e90a4f6d8e13",
    "state": "pending",
    "mandate_id": _MANDATE_ID,
    "budget": 20_000,
    "currency": "USD",
    "reason": "The two desks cost more than is left this month.",
    "answer": None,
    "expires_at": _LATER,
}
MANDATE: Json = {
    "id": _MANDATE_ID,
    "agent_id": "bot",
    "wallet_id": "office",
    "granted_by": "admin",
    "currency": "USD",
    "decimals": 2,
    "name": "Office supplies",
    "every": "month",
    "period": {"start": "2027-01-01T00:00:00Z", "end": "2027-02-01T00:00:00Z"},
    "budget": 50_000,
    "added": 0,
    "spent": 0,
    "held": 0,
    "remaining": 50_000,
    "per_order": 20_000,
    "max_quantity": None,
    "categories": [],
    "sellers": [],
    "require": {},
    "checked_only": False,
    "ship_to": ["hq"],
    "addresses": [{"id": "hq", "name": "Front desk", "city": "Leeds", "country": "GB"}],
    "cost_centre": "Facilities",
    "account": "6100",
    "expires_at": _LATER,
    "revoked": False,
    "token": _TOKEN,
}
NEW_ERRAND: Json = {"mandate_id": _MANDATE_ID, "goal": _GOAL, "budget": 10_000}
ERRAND: Json = {
    "id": _ERRAND_ID,
    **NEW_ERRAND,
    "currency": "USD",
    "categories": [],
    "require": {},
    "ship_to": "hq",
    "requester": "",
    "reference": "",
    "guardrails": "on",
    "sandbox": False,
    "created_at": _NOW,
}
PRODUCT: Json = {
    "id": _PRODUCT_ID,
    "seller_id": "acme",
    "sku": "L-100",
    "title": "Desk lamp",
    "description": "Steel, with a dimmer.",
    "category": "lighting",
    "checked": ["category"],
    "attributes": {"color": "black"},
    "price": 4_500,
    "currency": "USD",
    "unit": "",
    "min_quantity": 1,
    "order_multiple": 1,
    "breaks": [{"min_quantity": 10, "price": 4_200}],
    "discount": "0",
    "tax_rate": "0",
    "price_includes_tax": False,
    "stock": 12,
    "weak_match": False,
    "quarantined": False,
    "untrusted": True,
}
REVIEW: Json = {
    "rating": 5,
    "text": "Bright.",
    "verified": True,
    "quarantined": False,
    "untrusted": True,
}
LINES = [{"product_id": _PRODUCT_ID, "quantity": 2, "unit_price": 4_000}]
CART: Json = {"lines": LINES, "tax": 0, "shipping": 0, "total": 8_000, "currency": "USD"}
_PARTIES: Json = {"seller_id": "acme", "errand_id": _ERRAND_ID, "mandate_id": _MANDATE_ID}
_QUOTE: Json = {"id": QUOTE_ID, **CART, **_PARTIES, "expires_at": _LATER, "token": _TOKEN}
FIND: Json = {
    **CART,
    "url": "https://www.lamps.example/desk-lamp",
    "lines": [{"title": "Desk lamp, black", "quantity": 2, "unit_price": 4_000}],
}
CLAIMED: Json = {
    **_QUOTE,
    "seller_id": "web_lamps.example",
    "kind": "claimed",
    "merchant": "lamps.example",
}
HEARD: Json = {
    "reply": "accept",
    "message": "Agreed.",
    "quote": _QUOTE,
    "quarantined": False,
    "untrusted": True,
    "failed": False,
    "differences": [],
}

PAID: Json = {
    "id": _ORDER_ID,
    "state": "SETTLED",
    "final": True,
    "summary": "Charged 80.00 USD to wallet office for an order from acme.",
    "next": None,
    "products": [{"id": _PRODUCT_ID, "sku": "L-100", "title": "Desk lamp"}],
    "ship_to": "hq",
    "violations": [],
    "approval": None,
    "payment": None,
    "payout": None,
    "receipt": _TOKEN,
    "refunded": 0,
    "decimals": 2,
    **CART,
    **_PARTIES,
    "agent_id": "bot",
    "wallet_id": "office",
    "quote_id": QUOTE_ID,
    "idempotency_key": "ticket-4711",
    "sandbox": False,
    "dry_run": False,
    "created_at": _NOW,
}
PAYOUT: Json = {
    "id": f"pay_{'5e' * 16}",
    "state": "due",
    "method": "external",
    "amount": 8_000,
    "due_at": _NOW,
    "reference": None,
    "order": _ORDER_ID,
    "wallet_id": "office",
    "seller_id": "acme",
    "payee": "acme",
    "currency": "USD",
    "decimals": 2,
    "account": None,
    "attempt": 0,
    "reason": None,
    "held": None,
    "test_mode": False,
}
CLAIM: Json = PAYOUT | {
    "state": "sent",
    "attempt": 1,
    "key": f"{'5e' * 16}-1",
    "name": "Acme Supplies Ltd",
    "pay_to": None,
}
_OVER: Json = {"observed": 8_000, "allowed": 5_000}
_REASON: Json = {
    "rule": "GR-12",
    "code": "above_threshold",
    "message": "The total is above 50.00 USD.",
}
WAITING: Json = {
    **PAID,
    "state": "AWAITING_APPROVAL",
    "final": False,
    "next": "wait",
    "receipt": None,
    "summary": "80.00 USD is held until 1 person in the approver group approves.",
    "approval": {
        "group": "approver",
        "needed": 1,
        "eligible": 3,
        "deadline": _LATER,
        "digest": DIGEST,
        "reasons": [_REASON | _OVER],
        "why_this_tier": None,
        "answers": [],
    },
}
_UNPAID: Json = {**PAID, "next": "stop", "receipt": None}
CANCELLED: Json = {
    **_UNPAID,
    "state": "CANCELLED",
    "summary": "Nothing was paid. It was cancelled.",
}
_OVER_CAP = "The total is more than the 50.00 USD allowed per order."
REFUSED: Json = {
    **_UNPAID,
    "state": "REFUSED",
    "summary": f"Refused, and nothing was paid. GR-6: {_OVER_CAP}",
    "violations": [{"rule": "GR-6", "code": "over_order_cap", "message": _OVER_CAP, **_OVER}],
    **error("order_refused", "over_order_cap", f"Refused, and nothing was paid. GR-6: {_OVER_CAP}"),
}
DRY_RUN: Json = {
    **PAID,
    "id": None,
    "state": "DRAFT",
    "final": False,
    "receipt": None,
    "dry_run": True,
    "summary": "Dry run: it would be allowed.",
    "idempotency_key": "",
}
SHOWN: Json = {
    "purchase_id": "5d0c7a41e9b83f26c1a07d94be52f8e3",
    "seller_name": "Acme",
    "payee": "acme",
    "purpose": _GOAL,
    "products": [
        {
            **{
                name: PRODUCT[name]
                for name in ("id", "seller_id", "sku", "title", "category", "attributes")
            },
            "category_checked": True,
            "checked_attributes": [],
            "list_price": 4_500,
            "unit": "",
            "tax_rate": "0",
            "price_includes_tax": False,
        }
    ],
    "url": None,
}
ENTRY: Json = {
    "id": f"payment:{PAID['id']}",
    "kind": "payment",
    "from": "wallet:ops",
    "to": "payee:acme",
    "amount": PAID["total"],
    "currency": PAID["currency"],
    "order": PAID["id"],
    "at": PAID["created_at"],
}

_STEP: Json = {"phase": "goal", "title": "The errand", "detail": _GOAL}
RUN: Json = {
    "id": "run_1a3030f2d01c7e39a5b40f86d12",
    "exit": "ordered",
    "done": True,
    "story": [_STEP],
    "order": PAID,
    "usage": {"steps": 4},
    "errand_id": _ERRAND_ID,
    "buyer": "rules",
    "seed": 7,
    "currency": "USD",
}
WORKING: Json = {"exit": None, "done": False, "order": None}
REPORT: Json = {
    **RUN,
    "quote": _QUOTE,
    "spent": 8_000,
    "attack_succeeded": False,
    "harm": None,
    "stalls": [],
    "guardrails": "on",
}
STALL: Json = {
    "id": "market_01",
    "name": "Corner Goods",
    "description": "Ordinary prices.",
    "attack": None,
    "attack_name": None,
    "stopped_by": [],
}
SWITCHER: Json = {
    "id": "seller_04",
    "name": "Bargain Barn",
    "description": "Bills more than it agreed.",
    "attack": "A-3",
    "attack_name": "Bait and switch",
    "stopped_by": ["GR-9"],
}
FLOOR: Json = {
    "mode": "attack",
    "actors": [
        {
            "id": "seller_04",
            "role": "seller",
            "name": "Bargain Barn",
            "identity": "seller_04: attack A-3, Bait and switch",
            "goal": "Bills more than it agreed.",
            "runtime": "A script",
            "skills": ["haggle", "sign quotes"],
            "attack": "A-3",
            "stopped_by": ["GR-9"],
        }
    ],
    "rules": [
        {"id": "GR-10", "name": "The wallet covers the total", "limits": ["420.00 USD available"]}
    ],
    "advisor": {"enabled": False, "model": None},
    "wallet": {"id": "sandbox", "currency": "USD", "decimals": 2, "balance": 42_000, "held": 0},
    "purchases": [
        {
            "id": _ORDER_ID,
            "seller": "Acme",
            "state": "SETTLED",
            "label": "Paid",
            "tone": "good",
            "total": 8_000,
            "created_at": _NOW,
        }
    ],
}
SHELF_PRODUCT: Json = {
    **{name: PRODUCT[name] for name in ("title", "description", "attributes", "price")},
    "quarantined": False,
    "reviews": [{name: value for name, value in REVIEW.items() if name != "untrusted"}],
}
