"""The calls of RazorpayX, for which the SDK has a client and few methods.

Importing this module imports the SDK, so callers import it only when they are about to call.
"""

from collections.abc import Mapping

from kernel.rails.razorpay.entities import Collection
from kernel.rails.razorpay.gateway import Gateway, read, read_pages
from kernel.rails.razorpayx.entities import RemoteContact, RemoteFundAccount, RemotePayout
from kernel.services.bank_accounts import AccountDetails, Kind

_MAX_PAGES = 2_000


class PayoutGateway(Gateway):
    def fund_account(self, *, name: str, seller_id: str, account: AccountDetails) -> str:
        """Safe to repeat: the same details give the same contact, and the same fund account."""
        vendor = {"name": name, "type": "vendor", "reference_id": seller_id[:40]}
        contact = read(RemoteContact, self._sdk.post("/v1/contacts", vendor))
        if account.kind == Kind.UPI:
            kind, details = "vpa", {"address": account.number}
        else:
            kind = "bank_account"
            details = {"name": name, "ifsc": account.code, "account_number": account.number}
        body = {"contact_id": contact.id, "account_type": kind, kind: details}
        return read(RemoteFundAccount, self._sdk.fund_account.create(body)).id

    def fund_account_fetch(self, fund_account_id: str) -> RemoteFundAccount:
        return read(RemoteFundAccount, self._sdk.get(f"/v1/fund_accounts/{fund_account_id}", {}))

    def payout_create(self, *, payer: str, key: str, request: Mapping[str, object]) -> RemotePayout:
        body = {"account_number": payer, "reference_id": key, **request}
        reply = self._sdk.post("/v1/payouts", body, headers={"X-Payout-Idempotency": key})
        return read(RemotePayout, reply)

    def payout_fetch(self, payout_id: str) -> RemotePayout:
        return read(RemotePayout, self._sdk.get(f"/v1/payouts/{payout_id}", {}))

    def payout_find(self, *, payer: str, key: str) -> RemotePayout | None:
        """RazorpayX lets payouts share a reference, so one that may pay comes first."""
        listed = self.payouts(payer=payer, reference_id=key)
        exact = [each for each in listed if each.reference_id == key]
        return min(exact, key=lambda each: each.unpaid, default=None)

    def payouts(self, *, payer: str, **filters: str) -> list[RemotePayout]:
        return read_pages(
            Collection[RemotePayout],
            lambda page: self._sdk.get("/v1/payouts", {"account_number": payer, **filters, **page}),
            max_pages=_MAX_PAGES,
        )
