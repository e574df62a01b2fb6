"""The first release's own backup, which knew nothing of shops."""

from zipfile import ZipFile

import pytest

from tests.support.processes import Installation

pytestmark = pytest.mark.slow

# The shop is registered at a loopback port, so a mandate that let it by could reach nothing else.
SEARCH_UNDER_EACH_MANDATE = """
import json
from agents import relay
from agents.shops import ucp_identity
from django.contrib.auth.models import User
from kernel.access import Actor, Via
from kernel.errors import KavachError
from kernel.models import Errand
from kernel.services.shops import shop_add

owner = Actor.person(User.objects.get(username="owner"), Via.CONSOLE)
shop_add(actor=owner, seller_id="depot", url={url!r})
codes = []
for errand in Errand.objects.filter(wallet__sandbox=False):
    try:
        relay.search(agent=errand.agent, errand_id=errand.id, query="", seller_id="depot")
    except KavachError as error:
        codes.append(error.code)
    else:
        codes.append("allowed")
print(json.dumps([sorted(set(codes)), ucp_identity().jwk["crv"]]))
"""


def test_its_keys_sign_for_shops_and_none_of_its_mandates_reaches_one(tmp_path, pytestconfig):
    released = Installation(tmp_path)
    with ZipFile(pytestconfig.rootpath / "tests/released/sqlite/backup.zip") as backup:
        backup.extractall(released.home)
    with released.http:
        script = SEARCH_UNDER_EACH_MANDATE.format(url=released.url)
        assert released.python(script).json == [["merchant_not_allowed"], "P-256"]
