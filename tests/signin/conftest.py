import sys
from operator import attrgetter

import pytest
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from oidc_provider_mock import _app, run_server_in_thread


def adapt_to_todays_authlib(patch):
    """The mock's last release for Python 3.11 uses names that Authlib has since changed."""
    for name in ("data", "redirect_uri"):
        moved = property(attrgetter(f"payload.{name}"))
        patch.setattr(FlaskOAuth2Request, name, moved, raising=False)
    for hook, read in {
        "get_client_claims": lambda self, client: {"iss": self.get_jwt_config(None)["iss"]},
        "resolve_client_private_key": lambda self, client: self.get_jwt_config(None)["key"],
    }.items():
        patch.setattr(_app.OpenIDCode, hook, read)


@pytest.fixture(scope="module")
def issuer():
    """A provider that is not ours, on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        if sys.version_info < (3, 12):
            adapt_to_todays_authlib(patch)
        with run_server_in_thread(require_nonce=True) as server:
            yield f"http://localhost:{server.server_port}"
