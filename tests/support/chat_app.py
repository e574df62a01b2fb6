"""A chat app that connects to /mcp by OAuth."""

import base64
import hashlib
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.conf import settings
from django.test import Client

from tests.support import cast
from tests.support.mcp_host import Host

BACK = "https://chat.example.com/back"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).rstrip(b"=")


def browser(person=None):
    client = Client(HTTP_HOST="127.0.0.1")
    if person:
        client.post("/admin/login/", {"username": person.name, "password": cast.PASSWORD})
    return client


def register(**metadata):
    body = {"redirect_uris": [BACK], "token_endpoint_auth_method": "none", **metadata}
    return browser().post("/oauth/register", body, content_type="application/json")


class App:
    def __init__(self, person, **metadata):
        self.registered = register(client_name="Chat <b>", **metadata).json()
        self.person, self.id = browser(person), self.registered["client_id"]

    def url(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": BACK,
            "state": "s",
            "scope": "anything",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": f"{settings.KAVACH_BASE_URL}/mcp",
        }
        return f"/admin/connect/?{urlencode(query | changes)}"

    def consent(self, **form):
        back = self.person.post(self.url(), form or {"agent": "bot"})["Location"]
        assert back.startswith(f"{BACK}?")
        return dict(parse_qsl(urlsplit(back).query))

    def post(self, endpoint, **form):
        return browser().post(f"/oauth/{endpoint}", {"client_id": self.id, **form})

    def exchange(self, code, **changes):
        form = {"code": code, "redirect_uri": BACK, "code_verifier": VERIFIER, **changes}
        return self.post("token", grant_type="authorization_code", **form).json()

    def refresh(self, tokens):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.post("token", scope="anything", **form).json()

    def connect(self):
        return self.exchange(self.consent()["code"])


def host(tokens):
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    return Host(Client(), SimpleNamespace(headers=headers))
