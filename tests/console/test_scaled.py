"""The console on PostgreSQL and Redis: two web processes, a worker and a scheduler."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest

from tests.approvals.receivers import Hooks
from tests.console.driving import downloaded, follow, open_list, shows, submit
from tests.console.reading import filled_in, soup
from tests.support import cast
from tests.support.processes import eventually, reserved_port

pytestmark = [pytest.mark.postgres, pytest.mark.redis]


@pytest.fixture(scope="module")
def server(install):
    server, port = install(scaled=True), reserved_port()
    server.process("serve", "--port", port, ready=server.web.ready)
    server.second = SimpleNamespace(url=f"http://127.0.0.1:{port}")
    server.python(
        "from tests.support import cast\n"
        "cast.person('ana', 'owner', 'operator')\n"
        "cast.buyer('scout').buy(cast.product('Brass lamp', 15_000))"
    )
    return server.start()


@pytest.fixture
def console(page, server, sign_in):
    sign_in(page, server, "ana", cast.PASSWORD)
    yield page
    assert page.errors == []


def sent_at_once(console, server, path, changes):
    """One opened form, sent with each change at the same moment, to each process in turn."""
    cookies = {each["name"]: each["value"] for each in console.context.cookies()}
    with httpx.Client(cookies=cookies, trust_env=False, timeout=60) as client:
        form = filled_in(client.get(server.url + path))

        def send(number):
            url = (server, server.second)[number % 2].url + path
            return client.post(url, data=form | changes[number])

        with ThreadPoolExecutor(len(changes)) as pool:
            return list(pool.map(send, range(len(changes))))


def test_of_several_saves_against_one_revision_one_is_kept(console, server):
    path, payees = "/admin/marketplace/seller/shop/edit/", [f"payee-{n}" for n in range(6)]
    replies = sent_at_once(console, server, path, [{"payee": payee} for payee in payees])
    statuses = [reply.status_code for reply in replies]
    assert sorted(statuses) == [200] * 5 + [302]
    console.goto(server.second.url + path)
    assert console.input_value("[name=payee]") == payees[statuses.index(302)]


def test_a_key_page_sent_several_times_issues_one_key(console, server):
    replies = sent_at_once(console, server, "/admin/kernel/agent/scout/rotate/", [{}] * 6)
    (shown,) = (reply for reply in replies if 'id="secret"' in reply.text)
    headers = {"Authorization": f"Bearer {soup(shown).select_one('#secret').text}"}
    assert server.http.get("/v1/mandates", headers=headers).status_code == 200


def test_an_order_is_found_refunded_and_exported_and_the_worker_sends_a_webhook(console, server):
    console.goto(f"{server.second.url}/admin/kernel/order/?q=BRASS")
    console.locator("#result_list a").first.click()
    follow(console, "Refund")
    submit(console, "Refund", amount="20", reason="Dented")
    shows(console, "The refund of 20.00 USD is done.")
    for term in ("Scout", "$150", "refunded", "restock"):
        console.goto(f"{server.url}/admin/kernel/order/?q={term}")
        shows(console, "Partly refunded")
    open_list(console, "Ledger entries")
    assert ",refund,payee:shop,wallet:main," in downloaded(console, "Export CSV")

    with Hooks() as receiver:
        open_list(console, "Webhooks")
        follow(console, "Add webhook")
        submit(console, "Add webhook", name="Books", url=receiver.url)
        console.wait_for_selector("#secret")
        console.reload()
        shows(console, "already added this webhook")
        follow(console, "Send a test")
        submit(console, "Send a test")
        eventually(lambda: receiver.posts)
