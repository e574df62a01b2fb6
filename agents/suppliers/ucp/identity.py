"""Kavach as shops know it: the profile that it publishes, and its signature on each request."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import httpx

from agents.suppliers.counterparty import SellerError
from agents.suppliers.ucp.network import INVALID_ADDRESS
from kernel.formats import jws
from kernel.formats.events import canonical

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey

SERVICE = "dev.ucp.shopping"
SEARCH = f"{SERVICE}.catalog.search"
CHECKOUT = f"{SERVICE}.checkout"
FULFILLMENT = f"{SERVICE}.fulfillment"


@dataclass(frozen=True)
class _Release:
    keys_field: str
    # The folder that the checkout's and the catalog's pages have in its specification.
    pages: str


# Newest first.
VERSIONS = {
    "2026-08-25": _Release(keys_field="keys", pages="specification/shopping"),
    "2026-04-08": _Release(keys_field="signing_keys", pages="specification"),
}
_SIGNED_HEADERS = ("ucp-agent", "idempotency-key", "content-type")


@dataclass(frozen=True)
class Identity:
    key: "EllipticCurvePrivateKey"
    # The public folder that holds a profile for each version.
    profiles_url: str

    @property
    def jwk(self) -> dict[str, str]:
        point = self.key.public_key().public_numbers()
        x, y = (jws.b64encode(each.to_bytes(32)) for each in (point.x, point.y))
        members = {"crv": "P-256", "kty": "EC", "x": x, "y": y}
        return {"kid": jws.digest(canonical(members)), **members, "use": "sig", "alg": "ES256"}

    def profile_url(self, version: str) -> str:
        return f"{self.profiles_url}/{version}.json"

    def profile(self, version: str) -> dict[str, Any]:
        """It has no payment handler, since Kavach never completes a checkout."""
        release = VERSIONS[version]

        def entry(spec: str, schema: str, **more: str) -> dict[str, str]:
            site = f"https://ucp.dev/{version}"
            return {
                "version": version,
                "spec": f"{site}/{spec}",
                "schema": f"{site}/{schema}",
            } | more

        overview, schemas = "specification/overview", "schemas/shopping"
        services = [
            entry(overview, "services/shopping/rest.openapi.json", transport="rest"),
            entry(overview, "services/shopping/mcp.openrpc.json", transport="mcp"),
        ]
        capabilities = {
            SEARCH: [entry(f"{release.pages}/catalog/search", f"{schemas}/catalog_search.json")],
            CHECKOUT: [entry(f"{release.pages}/checkout", f"{schemas}/checkout.json")],
            FULFILLMENT: [
                entry("specification/fulfillment", f"{schemas}/fulfillment.json", extends=CHECKOUT)
            ],
        }
        ucp = {
            "version": version,
            "services": {SERVICE: services},
            "capabilities": capabilities,
            "payment_handlers": {},
        }
        return {"ucp": ucp, release.keys_field: [self.jwk]}

    def sign(self, request: httpx.Request) -> None:
        """RFC 9421, over the parts that UCP names. A body is covered by its digest."""
        import http_message_signatures as rfc9421  # slow to import, and few processes need it

        kid = self.jwk["kid"]
        signer = rfc9421.HTTPMessageSigner(
            signature_algorithm=rfc9421.algorithms.ECDSA_P256_SHA256,
            key_resolver=rfc9421.MappingKeyResolver(public_keys={}, private_keys={kid: self.key}),
        )
        covered = ["@method", "@authority", "@path", *(["@query"] if request.url.query else [])]
        try:
            signer.sign(
                request,
                key_id=kid,
                label="sig1",
                include_alg=False,
                covered_component_ids=covered
                + [h for h in _SIGNED_HEADERS if h in request.headers],
                body=request.content or None,
            )
        except rfc9421.HTTPMessageSignaturesException:
            raise SellerError(INVALID_ADDRESS) from None
