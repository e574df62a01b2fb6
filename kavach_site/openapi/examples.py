"""One purchase, told through every route. A test holds each example to its schema."""

from typing import Any

from kavach_site.api.checkout import UnpaidPayerView
from kavach_site.openapi import samples
from kavach_site.openapi.samples import Json, error


def _page(item: Json) -> Json:
    return {"items": [item], "next": None}


def _for_payer(order: Json) -> Json:
    return {name: value for name, value in order.items() if name in UnpaidPayerView.model_fields}


# What a status means on any route, unless the route says more below.
ERRORS: dict[int, tuple[str, Json]] = {
    400: (
        "The body is not JSON (`invalid_json`), or a header or signature is missing or wrong.",
        error("invalid_request", "invalid_json", "The body is not valid JSON: EOF at line 1."),
    ),
    401: (
        "No key (`missing_credentials`), or not a current one for this route.",
        error("authentication", "missing_credentials", "Send a key in the header Authorization."),
    ),
    403: (
        "The caller may not use this route.",
        error("forbidden", "sandbox_only", "Use the key of an agent added with --sandbox."),
    ),
    404: (
        "Nothing has that id, or it is another agent's. The code is `unknown_` and its kind.",
        error("not_found", "unknown_errand", "There is no errand 'err_1'."),
    ),
    409: (
        "It cannot be done as things stand; `code` says why.",
        error("conflict", "not_waiting", "This order is no longer waiting for approval."),
    ),
    413: (
        "The body is over 1 MB.",
        error("invalid_request", "body_too_large", "The request body is over the limit of 1 MB."),
    ),
    422: (
        "The input that `param` names is missing, unknown or out of range.",
        error("invalid_request", "unknown_field", "tip is not a field here; leave it out.", "tip"),
    ),
    429: (
        "The key is over its rate limit. Nothing was done.",
        error("rate_limit", "rate_limited", "This key may make 60000 requests a minute."),
    ),
    503: (
        "Kavach cannot answer just now. Send the same request again, with the same key.",
        error("unavailable", "database_unavailable", "The database is busy or away."),
    ),
}

_PLAYED = {
    "request": {"goal": "Find a wireless audio product", "budget": 15_000, "seed": 7},
    200: ("The finished run.", samples.REPORT),
    202: ("With `background`: a worker has it.", {**samples.REPORT, **samples.WORKING, "spent": 0}),
}
_LIMITED = (
    "`frozen`, or `limit_reached`: GR-11 has stopped this errand, or the talk with this seller.",
    error("forbidden", "limit_reached", "GR-11: The errand has used its 200 operations."),
)
_STOPPED = (
    "`frozen` or `limit_reached`. Nothing was recorded, so the same key can be used later.",
    error("forbidden", "frozen", "GR-5: The agent scout is frozen."),
)
_KEYED = {
    400: (
        "`missing_idempotency_key`, `invalid_idempotency_key` or `invalid_json`.",
        error("invalid_request", "missing_idempotency_key", "Send one.", "Idempotency-Key"),
    ),
    422: (
        "A wrong field, or `idempotency_key_reused`: the key was used with another body.",
        ERRORS[422][1],
    ),
}
_NOT_OPERATOR = (
    "The person is not an operator.",
    error("forbidden", "role_required", "ana does not hold the operator role."),
)
_NOT_APPROVER = (
    "The token's person is not an approver, or may not answer this order.",
    error("forbidden", "role_required", "This needs the approver role."),
)

# By operation: the request's body, and for each status what it means and how it looks.
EXAMPLES: dict[str, dict[Any, Any]] = {
    "list_mandates": {200: ("A page of mandates.", _page(samples.MANDATE))},
    "get_mandate": {200: ("The mandate as it now stands.", samples.MANDATE)},
    "request_budget": {
        "request": {name: samples.BUDGET_REQUEST[name] for name in ("budget", "reason")},
        202: ("It waits for an owner. Nothing is added yet.", samples.BUDGET_REQUEST),
        403: ("`frozen`.", error("forbidden", "frozen", "Spending is frozen.")),
        409: (
            "`mandate_ended`, `too_many_requests` or `sandbox_mandate`.",
            error("conflict", "mandate_ended", "The mandate has ended; grant a new one."),
        ),
    },
    "get_budget_request": {200: ("The request as it now stands.", samples.BUDGET_REQUEST)},
    "start_errand": {
        "request": samples.NEW_ERRAND,
        201: ("The errand.", samples.ERRAND),
        403: (
            "`mandate_revoked`, `mandate_expired`, `frozen`, `guardrails_required` or "
            "`limit_reached`.",
            error("forbidden", "mandate_expired", "The mandate has expired.", "mandate_id"),
        ),
    },
    "search": {
        "request": {"query": "desk lamp", "limit": 10},
        200: ("The matches, best first.", _page(samples.PRODUCT)),
        403: _LIMITED,
    },
    "read_reviews": {200: ("Up to 50 reviews.", _page(samples.REVIEW)), 403: _LIMITED},
    "send_offer": {
        "request": {
            "seller_id": "acme",
            "lines": samples.LINES,
            "message": "Would you take 40.00 each?",
        },
        200: ("The seller's answer, or with `failed` why none came.", samples.HEARD),
        403: _LIMITED,
    },
    "make_claim": {
        "request": samples.FIND,
        201: ("A quote of kind `claimed`.", samples.CLAIMED),
        403: (
            "`merchant_not_allowed`, `merchant_blocked`, `frozen` or `limit_reached`.",
            error("forbidden", "merchant_blocked", "GR-7: An owner has blocked lamps.example."),
        ),
    },
    "ask_for_bill": {
        200: ("What the seller now asks.", samples.CART),
        403: _LIMITED,
        409: (
            "The seller gave no valid bill. Its quote still stands.",
            error("conflict", "seller_failed", "The seller did not answer within 10 s."),
        ),
    },
    "place_order": {
        "request": {"quote_id": samples.QUOTE_ID, **samples.CART},
        200: ("A dry run: what would happen.", samples.DRY_RUN),
        201: ("Settled.", samples.PAID),
        202: ("Not final: a person or the rail must answer. Follow `next`.", samples.WAITING),
        402: ("Refused, denied, expired or cancelled. Nothing was paid.", samples.REFUSED),
        403: _STOPPED,
        **_KEYED,
    },
    "list_orders": {200: ("A page of orders.", _page(samples.PAID))},
    "get_order": {200: ("The order as it now stands, whatever its state.", samples.WAITING)},
    "cancel_order": {200: ("The cancelled order.", samples.CANCELLED)},
    "start_run": {
        "request": {**samples.NEW_ERRAND, "quantity": 2},
        202: ("A worker has it.", samples.RUN | samples.WORKING),
        403: _STOPPED,
        409: (
            "The built-in buyer cannot sign for an agent that has its own key.",
            error("conflict", "agent_signs_for_itself", "This agent signs its own orders."),
        ),
        **_KEYED,
    },
    "get_run": {200: ("The run as it now stands.", samples.RUN)},
    "list_approvals": {
        200: ("A page of orders.", _page(samples.WAITING | samples.SHOWN)),
        403: _NOT_APPROVER,
    },
    "get_approval": {200: ("The order.", samples.WAITING | samples.SHOWN), 403: _NOT_APPROVER},
    "answer_approval": {
        "request": {"approved": True, "digest": samples.DIGEST},
        200: ("The answer is recorded.", samples.PAID | samples.SHOWN),
        403: _NOT_APPROVER,
        409: ("`stale_terms`, `already_answered` or `not_waiting`.", ERRORS[409][1]),
    },
    "list_payouts": {200: ("A page of payouts.", _page(samples.PAYOUT)), 403: _NOT_OPERATOR},
    "get_payout": {200: ("The payout as it now stands.", samples.PAYOUT), 403: _NOT_OPERATOR},
    "claim_payout": {
        200: ("It is yours to pay.", samples.CLAIM),
        403: _NOT_OPERATOR,
        409: ("It was claimed already, is not due, or is held. Do not pay it.", ERRORS[409][1]),
    },
    "report_payout": {
        "request": {"paid": True, "reference": "TR-20931", "attempt": 1},
        200: (
            "The result is recorded.",
            samples.PAYOUT | {"state": "paid", "reference": "TR-20931", "attempt": 1},
        ),
        403: _NOT_OPERATOR,
        409: ("`not_claimed` or `result_differs`.", ERRORS[409][1]),
    },
    "list_entries": {
        200: ("A page of entries.", {"items": [samples.ENTRY], "next": "9c" * 16}),
        403: (
            "The person is not an auditor, an operator or an owner.",
            error(
                "forbidden",
                "role_required",
                "ana does not hold the owner, operator or auditor role.",
            ),
        ),
        409: (
            "The cursor is from another installation, or a restore undid it.",
            error("conflict", "unknown_cursor", "This ledger never gave that cursor.", "cursor"),
        ),
    },
    "list_sellers": {200: ("Every sandbox seller.", _page(samples.SWITCHER))},
    "list_stalls": {200: ("Every stall.", _page(samples.STALL))},
    "run_scenario": _PLAYED,
    "shop_market": _PLAYED,
    "authorize_checkout": _PLAYED,
    "get_scenario": {200: ("The run as it now stands.", samples.REPORT)},
    "get_floor": {200: ("The floor as it now stands.", samples.FLOOR)},
    "get_shop": {200: ("What is on its shelves.", {"products": [samples.SHELF_PRODUCT]})},
    "confirm_payment": {
        "request": {
            "razorpay_order_id": "order_Nc3kQ8vT1mZx4B",
            "razorpay_payment_id": "pay_Nc3lW2rH7dYp9F",
            "razorpay_signature": "9f" * 32,
        },
        200: ("Settled.", _for_payer(samples.PAID)),
        202: (
            "Razorpay has not confirmed it yet.",
            _for_payer({**samples.WAITING, "state": "AUTHORIZED", "summary": "80.00 INR is held."}),
        ),
        402: ("The order had ended, so the money goes back.", _for_payer(samples.REFUSED)),
        409: (
            "`payment_mismatch` or `keys_changed`.",
            error("conflict", "keys_changed", "This order was opened under other Razorpay keys."),
        ),
    },
    "get_card": {
        200: (
            "The card.",
            {
                "number": "4242424242424242",
                "cvc": "123",
                "exp_month": 8,
                "exp_year": 2030,
                "brand": "Visa",
                "name": "Acme Purchasing",
                "billing_address": {"line1": "1 Main Street", "city": "Austin", "country": "US"},
                "url": "https://www.paperco.example/a4",
                "amount": 8000,
                "currency": "USD",
                "pay_by": "2027-01-05T10:00:00Z",
            },
        ),
        409: (
            "`not_paid_by_card`, `card_unusable`, `checkout_changed` or `checkout_unread`.",
            error("conflict", "not_paid_by_card", "This order is not paid by card."),
        ),
    },
    "receive_stripe_event": {
        200: ("The event is taken, or the authorization answered.", {"approved": True}),
        403: (
            "No webhook secret is set.",
            error("forbidden", "webhooks_off", "Set STRIPE_WEBHOOK_SECRET."),
        ),
    },
    "receive_webhook": {
        200: ("The event is recorded.", {"known": True}),
        403: (
            "No webhook secret is set.",
            error("forbidden", "webhooks_off", "Set RAZORPAY_WEBHOOK_SECRET."),
        ),
    },
}
