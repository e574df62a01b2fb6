"""No test here looks up a name or leaves this machine: `dns` answers, with loopback alone."""

import socket
import ssl
from urllib.parse import urlsplit

import pytest
import trustme

from agents.suppliers.ucp import network
from tests.support import cast
from tests.support.ucp_shop import Shop, serving

HOSTS = ("paperco.example", "shop.paperco.example", "paperco.myshopify.com")


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """Names and their `(address, port)` pairs. `asked` lists the lookups."""

    class Names(dict):
        asked = []

    names = Names()

    async def resolve(host, port):
        names.asked.append(host)
        if host == "127.0.0.1":
            return [(host, port)]
        if host not in names:
            raise socket.gaierror
        return names[host]

    monkeypatch.setattr(network, "resolve", resolve)
    return names


@pytest.fixture
def profiles(client):
    """Fetches Kavach's profile as a shop would. The shop's thread must not use the test client."""
    paths = [f"/ucp/{version}.json" for version in ("2026-08-25", "2026-04-08")]
    served = {path: client.get(path).json() for path in paths}
    return lambda url: served[urlsplit(url).path]


@pytest.fixture
def shop(db, profiles, dns, monkeypatch):
    """`https://paperco.example`, whose loopback address passes for a public one."""
    authority, trusting = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(trusting)
    monkeypatch.setattr(network, "tls", lambda: trusting)
    monkeypatch.setattr(network, "is_public", lambda address: address == "127.0.0.1")
    shop = Shop(profiles)
    shop.url = "https://paperco.example"
    with serving(shop, authority.issue_cert(*HOSTS)) as port:
        dns.update({host: [("127.0.0.1", port)] for host in HOSTS})
        yield shop


@pytest.fixture
def private_shop(db, profiles):
    """Plain http on loopback, which only an owner can name."""
    shop = Shop(profiles)
    with serving(shop) as shop.port:
        shop.url = f"http://127.0.0.1:{shop.port}"
        yield shop


@pytest.fixture
def bot(db):
    cast.address()
    return cast.buyer(merchants=["paperco.example"], ship_to=["hq"])
