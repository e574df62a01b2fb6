"""The snippets of docs/agents.md, run as written against `kavach serve` and a scripted model."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.fixtures.needs import FRAMEWORKS
from tests.support.model_servers import Say, UseTool
from tests.support.openai_server import OpenAIServer
from tests.support.processes import PATIENCE

PAGE = (Path(__file__).parents[2] / "docs" / "agents.md").read_text()
SETUP = """
import json
from tests.support import cast

cast.product("Desk lamp", 4_000)
names = ("mcp", "agents", "pydantic_ai")
print(json.dumps({name: cast.buyer(name, name, per_order=5_000).api_key for name in names}))
"""
NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(install):
    site = install()
    site.keys = site.python(SETUP).json
    return site.start()


def run_snippet(site, package, python, **env):
    blocks = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    (snippet,) = (block for block in blocks if f"\nfrom {package} import" in block)
    env |= {"KAVACH_URL": site.url, "KAVACH_API_KEY": site.keys[package], **NO_TELEMETRY}
    done = subprocess.run(
        [python, "-c", snippet],
        env=env,
        cwd=site.folder,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def heard(request):
    """Kavach's replies so far, as the model was given them."""
    outputs = [item["output"] for item in request.body["input"] if "output" in item]
    replies = [json.loads(each if isinstance(each, str) else each[0]["text"]) for each in outputs]
    return [json.loads(each["error"]) if "error" in each else each for each in replies]


def shopping():
    """A model that is careless with types and is refused twice in a row before it buys."""

    def start(request):
        mandate_id = heard(request)[0]["mandates"][0]["id"]
        return UseTool("start_errand", {"mandate_id": mandate_id, "goal": "A lamp", "budget": ""})

    def search(request):
        errand_id = heard(request)[1]["errand_id"]
        return UseTool("search_products", {"errand_id": errand_id, "query": "lamp", "limit": "1"})

    def offer(quantity):
        def turn(request):
            _, errand, found, *_ = heard(request)
            lines = [{"product_id": found["products"][0]["product_id"], "quantity": quantity}]
            terms = {"errand_id": errand["errand_id"], "seller_id": "shop", "message": None}
            return UseTool("make_offer", {**terms, "lines": json.dumps(lines)})

        return turn

    def order(request):
        quotes = [each["quote"] for each in heard(request) if "quote" in each]
        return UseTool("place_order", {"quote_id": quotes[-1]["id"]})

    def report(request):
        return Say(" ".join(each["state"] for each in heard(request) if "state" in each))

    too_many, one = offer(2.0), offer("1")
    yield from (UseTool("list_mandates", {}), start, search, too_many, order, order, one, order)
    yield from (UseTool("list_orders", {}), UseTool("list_mandates", {}), report)


def test_the_mcp_client_buys(site):
    assert (
        run_snippet(site, "mcp", sys.executable)
        == "Charged 40.00 USD to wallet mcp for an order from shop.\n"
    )


@pytest.mark.frameworks
@pytest.mark.parametrize("package", ["agents", "pydantic_ai"])
def test_a_framework_outlasts_two_refusals_and_buys(site, package):
    with OpenAIServer() as model:
        model.script(*shopping())
        said = run_snippet(site, package, FRAMEWORKS, **model.env)
    assert said == "REFUSED REFUSED SETTLED\n"
    assert "Kavach buys things within limits" in model.requests[0].body["instructions"]
    assert "Desk lamp" in heard(model.requests[-1])[-2]["orders"][0]["products"][0]["title"]
