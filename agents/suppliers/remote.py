"""A supplier's own service, reached over HTTP. docs/sellers.md gives the protocol."""

from dataclasses import dataclass
from typing import TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from agents.suppliers.calls import HEADERS, in_time, read_body, status_error, tls
from agents.suppliers.counterparty import SellerError, SignedAnswer
from kernel.models import Exchange
from kernel.services.bills import BillRequest

MAX_REPLY = 256 * 1024

Envelope = TypeVar("Envelope", bound=BaseModel)


class _SignedBill(BaseModel):
    bill: str


@dataclass(frozen=True)
class RemoteSeller:
    endpoint: str

    def answer(self, exchange: Exchange) -> SignedAnswer:
        return self._call({"offer": exchange.offer_token}, SignedAnswer, "counter")

    def bill(self, request: BillRequest) -> str:
        return self._call({"bill_request": request.token}, _SignedBill, "bill").bill

    def _call(self, envelope: dict[str, str], kind: type[Envelope], noun: str) -> Envelope:
        body = in_time(self._post(envelope))
        try:
            return kind.model_validate_json(body)
        except ValidationError:
            raise SellerError(f"The seller's reply is not JSON with a `{noun}` token.") from None

    async def _post(self, envelope: dict[str, str]) -> bytes:
        async with (
            httpx.AsyncClient(verify=tls(), timeout=None, follow_redirects=False) as client,
            client.stream("POST", self.endpoint, json=envelope, headers=HEADERS) as response,
        ):
            if not response.is_success:
                raise status_error(response)
            return await read_body(response, limit=MAX_REPLY)
