"""Two approvers in Chromium, on a real server: embedded or, given DATABASE_URL, on Redis."""

import json
import os
import re
import time

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from redis import Redis

from tests.approvals.company import (
    FLEETING,
    IN_RUPEES,
    ONE_PERSON,
    REPEATED,
    TWO_PEOPLE,
    URGENT,
    Company,
)
from tests.approvals.receivers import Hooks, Mailbox
from tests.support.cast import PASSWORD
from tests.support.processes import eventually
from tests.support.razorpay_standin import StandIn

pytestmark = pytest.mark.database

DIE_AFTER_ANSWERING = """
import os
from approvals.models import Lane
from kernel.models import Order
from kernel.signals import order_changed
from tests.support import cast

Lane.objects.all().delete()  # spares the wait for a lease that the killed server held
order_changed.receivers.clear()
order_changed.connect(lambda **_: os._exit(0), weak=False)
cast.approve(Order.objects.get(pk=ORDER_ID), cast.approver("ana"))
raise SystemExit("It should have died at the commit.")
"""


@pytest.fixture(scope="module")
def running(install):
    with Hooks() as hooks, Mailbox() as mailbox, StandIn() as razorpay:
        mail = {"EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": mailbox.port, "EMAIL_SECURITY": "none"}
        settings = mail | razorpay.settings()
        server = install(scaled=bool(os.environ.get("DATABASE_URL")), no_proxy="*", **settings)
        company = Company(server, hooks, mailbox, razorpay)
        server.start()
        yield company
        server.python("from tests.support.books import assert_books_agree as check; check()")
        server.kill()


@pytest.fixture
def company(running):
    yield running
    while running.placed:
        running.cancel(running.placed.pop())


@pytest.fixture
def inbox(company, new_page):
    pages = []

    def open_inbox(name, *, before=lambda page: None, **options):
        page = new_page(**options)
        cookie = {"name": "sessionid", "value": company.sessions[name], "url": company.server.url}
        page.context.add_cookies([cookie])
        before(page)
        page.goto(f"{company.server.url}/inbox/")
        expect(page.locator("#connection")).to_have_text("Live")
        pages.append(page)
        return page

    yield open_inbox
    for page in pages:
        assert page.outside_requests == []
        assert [error for error in page.errors if "ERR_CONNECTION" not in error] == []


def card(page, order_id):
    return page.locator(f"#{order_id}")


def approve(page, order_id):
    card(page, order_id).get_by_role("button", name="Approve").click()


def draft(page, order_id, reason):
    card(page, order_id).get_by_text("Deny…").click()
    card(page, order_id).get_by_label("Reason").fill(reason)


def enter_password(page, name):
    page.fill("[name=username]", name)
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    return [
        (each["id"], [node["target"] for node in each["nodes"]])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]


def test_two_approvers_see_arrival_approval_denial_and_expiry(company, inbox):
    ana, ben = inbox("ana"), inbox("ben")
    expect(ana.get_by_text("Nothing is waiting")).to_be_visible()
    fleeting = company.order(FLEETING)

    shared = company.order(TWO_PEOPLE)
    approve(ana, shared)
    expect(card(ben, shared)).to_contain_text("1 of 2 approvals: ana")
    expect(card(ana, shared).get_by_text("You have approved")).to_be_visible()
    expect(card(ana, shared).get_by_role("button", name="Approve")).to_be_hidden()
    approve(ben, shared)
    expect(card(ana, shared)).to_contain_text("Approved by ana and ben. Charged in full.")

    unwanted = company.order(ONE_PERSON)
    draft(ana, unwanted, "I was about to say")
    card(ben, unwanted).get_by_text("Deny…").press("Enter")
    ben.keyboard.type("Too dear")
    ben.keyboard.press("Tab")
    ben.keyboard.press("Enter")
    expect(card(ana, unwanted)).to_contain_text("Denied by ben.")
    expect(ana.locator("#announcer")).to_contain_text("1,500.00 USD to shop. Denied by ben.")
    assert "Too dear" in company.read(unwanted)["summary"]

    ben.mouse.move(0, 0)
    for page in (ana, ben):
        expect(page.locator(f"#recent a[href*={fleeting}]")).to_contain_text("Expired")
        expect(page).to_have_title("Inbox · Kavach")
    expect(ben.get_by_text("Nothing is waiting")).to_be_visible()
    expect(card(ana, unwanted).get_by_label("Reason")).to_have_value("I was about to say")
    eventually(lambda: len(company.hooks.events(shared)) >= 2)
    assert company.hooks.events(shared) == ["approval.requested", "order.settled"]
    eventually(lambda: "Denied: 1,500.00 USD to shop" in company.mailbox.subjects("ana"))


def test_nothing_moves_under_the_pointer_or_wipes_a_reason(company, inbox):
    above, mine = company.order(ONE_PERSON), company.order(TWO_PEOPLE)
    ana = inbox("ana", viewport={"width": 1400, "height": 1300})
    draft(ana, mine, "Half a thou")
    button = card(ana, mine).get_by_role("button", name="Approve")
    button.hover()
    place = button.bounding_box()

    urgent = company.order(URGENT)
    company.cancel(above)
    expect(card(ana, above)).to_contain_text("Cancelled")
    expect(ana).to_have_title("(2) Inbox · Kavach")
    ana.keyboard.type("ght")

    assert button.bounding_box() == pytest.approx(place, abs=1)
    expect(card(ana, mine).get_by_label("Reason")).to_have_value("Half a thought")
    expect(ana.locator("#cards .card").last).to_have_id(urgent)

    ana.get_by_role("heading", name="Waiting for approval").click()
    expect(ana.locator("#cards .card").first).to_have_id(urgent)
    expect(card(ana, mine).get_by_label("Reason")).to_have_value("Half a thought")


def test_it_is_accessible_on_a_phone_in_light_and_dark_and_tells_local_time(company, inbox):
    company.order(ONE_PERSON)
    order = company.order(TWO_PEOPLE)
    phone = {"viewport": {"width": 360, "height": 740}, "timezone_id": "Asia/Kolkata"}
    ana = inbox("ana", **phone)
    draft(ana, order, "No")
    card(ana, order).get_by_text("Negotiation and checks").click()

    expect(card(ana, order).locator(".deadline")).to_contain_text("GMT+5:30")
    assert ana.evaluate("document.documentElement.scrollWidth") <= 360
    for scheme in ("light", "dark"):
        ana.emulate_media(color_scheme=scheme)
        assert serious_faults(ana) == []


def test_a_mailed_link_leads_through_sign_in_to_a_card_that_works_without_javascript(
    company, new_page
):
    order, page = company.mailed_order(ONE_PERSON), new_page(java_script_enabled=False)

    def links():
        mails = [each for each in company.mailbox.mails if each["To"] == "ben@example.com"]
        text = " ".join(each.get_body("plain").get_content() for each in mails)
        return re.findall(rf"http\S+{order}\S*", text)

    eventually(links)
    page.goto(links()[0])
    enter_password(page, "ben")
    approve(page, order)

    expect(card(page, order)).to_contain_text("Approved by ben. Charged in full.")


def test_a_silent_socket_is_noticed_and_answering_needs_none(company, inbox):
    ended, opened = company.order(ONE_PERSON), []

    def fall_silent(route):
        """The first socket says one thing, and those after it nothing at all."""
        if not opened:
            route.send(json.dumps({"type": "ping", "now": time.time() * 1000}))
        opened.append(route)

    def before(page):
        page.clock.install()
        page.route_web_socket("**/ws/inbox/", fall_silent)

    ana = inbox("ana", before=before)
    company.cancel(ended)
    missed = company.order(ONE_PERSON)
    ana.clock.fast_forward(11_000)

    expect(ana.locator("#warning")).to_contain_text("Live updates are interrupted")
    expect(ana.locator(f"#{ended}[data-standing=open]")).to_have_count(0)
    approve(ana, missed)
    expect(card(ana, missed)).to_contain_text("Approved by ana. Charged in full.")


def test_a_page_outlasts_sign_ins_in_another_tab_and_never_answers_as_another(
    company, new_page, sign_in
):
    order, page, server = company.order(ONE_PERSON), new_page(), company.server
    sign_in(page, server, "ana", PASSWORD)
    page.goto(f"{server.url}/inbox/")
    expect(page.locator("#connection")).to_have_text("Live")
    draft(page, order, "Half a thought")
    other_tab = page.context.new_page()

    def sign_out():
        other_tab.goto(f"{server.url}/inbox/history/")
        other_tab.get_by_role("button", name="Sign out").click()
        expect(page.locator("#warning span")).to_have_text("You are signed out.")

    sign_out()
    expect(card(page, order)).to_be_hidden()
    sign_in(other_tab, server, "ben", PASSWORD)
    expect(page.locator("#warning")).to_contain_text("someone else has signed in")
    expect(card(page, order)).to_be_hidden()
    # As if it were pressed before the page had noticed.
    with page.expect_response(lambda reply: reply.request.method == "POST") as answer:
        card(page, order).locator(".approve").dispatch_event("click")
    assert answer.value.status == 409
    assert company.read(order)["approval"]["answers"] == []

    sign_out()
    page.get_by_role("link", name="Sign in").click()
    enter_password(page, "ana")
    expect(card(page, order).get_by_label("Reason")).to_have_value("Half a thought")

    sign_out()
    page.get_by_role("link", name="Sign in").click()
    enter_password(page, "ben")
    expect(page.locator("#connection")).to_have_text("Live")
    expect(card(page, order).get_by_label("Reason")).to_have_value("")


def test_a_card_follows_new_terms_and_every_card_agrees_on_what_is_left(company, inbox):
    company.order(URGENT)
    order, ana = company.order(REPEATED), inbox("ana")
    approve(ana, order)
    expect(card(ana, order).get_by_text("You have approved")).to_be_visible()
    card(ana, order).get_by_text("Negotiation and checks").click()
    expect(card(ana, order).locator(".record")).to_contain_text("ana (inbox)")

    company.order(REPEATED)

    expect(card(ana, order).get_by_text("This request has changed")).to_be_visible()
    expect(card(ana, order)).to_contain_text("approval by ana no longer counts")
    expect(card(ana, order).locator(".record")).to_contain_text("no longer counts")
    approve(ana, order)
    expect(card(ana, order)).to_contain_text("1 of 2 approvals: ana")

    expect(card(ana, company.order(ONE_PERSON))).to_be_visible()
    figures = ana.locator("[data-left^=wallet]").all_inner_texts()
    assert (len(figures), len(set(figures))) == (4, 1)


def test_a_paid_card_does_not_doubt_its_answer_when_the_reply_is_lost(company, inbox):
    order, ana, held = company.order(ONE_PERSON), inbox("ana"), []

    def hold_the_reply(route):
        held.append(route)
        route.fetch()

    ana.route(f"**/inbox/{order}/", hold_the_reply)
    approve(ana, order)
    expect(card(ana, order)).to_contain_text("Charged in full")

    held[0].abort("connectionreset")

    expect(card(ana, order)).not_to_have_attribute("aria-busy", "true")
    expect(card(ana, order).locator(".problem")).to_have_attribute("hidden", "")


def test_an_outside_rails_card_stays_unpaid_until_the_rail_confirms(company, inbox):
    order = company.order(IN_RUPEES, mandate=company.rupee_mandate)
    ana, ben = inbox("ana"), inbox("ben")
    approve(ana, order)
    for page in (ana, ben):
        expect(card(page, order)).to_contain_text("Razorpay has yet to confirm the payment.")

    eventually(lambda: company.read(order)["payment"])
    payment = company.razorpay.account.pay(company.read(order)["payment"]["order_id"])
    company.post("/checkout/confirm", payment)

    for page in (ana, ben):
        expect(page.locator(f"#recent a[href*={order}]")).to_contain_text("Charged in full.")
    expect(card(ana, order)).to_contain_text("Approved by ana. Charged in full.")


def test_a_long_list_is_searched_and_worked_by_keys_that_cannot_approve(company, inbox):
    first, second, third = (company.order(ONE_PERSON, "Lobby") for _ in range(3))
    company.order(URGENT, "Kitchen")
    ana = inbox("ana")
    expect(ana.locator(".legend")).to_be_in_viewport()

    ana.keyboard.type("c/lobby\n")
    ana.wait_for_url("**/inbox/?q=lobby*")
    ana.goto(f"{ana.url}&limit=2")
    expect(ana.locator("#connection")).to_have_text("Live")
    expect(ana.locator("#cards .card")).to_have_count(2)
    ana.get_by_role("link", name="Show more").click()
    expect(card(ana, third).locator(".row")).to_be_visible()
    expect(ana.locator("#more")).to_be_hidden()
    company.order(URGENT, "Kitchen")
    expect(card(ana, company.order(ONE_PERSON, "Lobby too"))).to_be_visible()
    expect(ana.locator("#cards .card")).to_have_count(4)
    expect(ana.locator(".approve:visible")).to_have_count(0)
    assert serious_faults(ana) == []

    ana.mouse.move(0, 0)
    ana.keyboard.type("j\na y\n\n")
    expect(card(ana, first).get_by_role("button", name="Approve")).to_be_visible()
    ana.keyboard.type("jdjust no")
    ana.keyboard.press("Tab")
    ana.keyboard.press("Enter")
    expect(card(ana, second)).to_have_count(0)
    assert "just no" in company.read(second)["summary"]
    assert company.read(first)["approval"]["answers"] == []
    expect(ana.locator("#cards :focus")).to_have_count(0)
    ana.keyboard.press("j")
    expect(card(ana, third).locator(".row")).to_be_focused()


def test_a_request_and_its_answer_survive_killed_processes(company, inbox):
    ana, server = inbox("ana"), company.server
    answered, untouched = company.order(ONE_PERSON), company.order(TWO_PEOPLE)
    draft(ana, untouched, "Still here")
    eventually(lambda: company.hooks.events(untouched))

    server.web.kill()
    expect(ana.locator("#warning")).to_contain_text("may be out of date")
    server.python(DIE_AFTER_ANSWERING.replace("ORDER_ID", repr(answered)))
    server.web.start()

    expect(ana.locator("#connection")).to_have_text("Live")
    expect(ana.locator("#warning")).to_be_hidden()
    expect(card(ana, answered)).to_contain_text("Approved by ana. Charged in full.")
    expect(card(ana, untouched).get_by_label("Reason")).to_have_value("Still here")
    assert company.read(untouched)["state"] == "AWAITING_APPROVAL"
    eventually(lambda: "order.settled" in company.hooks.events(answered))


def test_a_socket_left_idle_for_twenty_seconds_still_delivers(company, inbox):
    sockets = []
    ana = inbox("ana", before=lambda page: page.on("websocket", lambda each: sockets.append(each)))
    logged = len(company.server.web.output)

    ana.wait_for_timeout(20_000)

    expect(card(ana, company.order(ONE_PERSON))).to_be_visible()
    assert [each.is_closed() for each in sockets] == [False]
    assert "cannot hear of changes" not in company.server.web.output[logged:]


@pytest.mark.postgres
@pytest.mark.redis
def test_ordering_answering_and_the_inbox_go_on_while_redis_is_down(company, inbox):
    ana, ben, redis = inbox("ana"), inbox("ben"), company.server.redis

    redis.kill()
    try:
        order = company.order(ONE_PERSON)
        expect(card(ben, order)).to_be_visible()
        approve(ana, order)
        expect(ben.locator(f"#recent a[href*={order}]")).to_contain_text("Approved by ana")
    finally:
        redis.start()

    with Redis.from_url(redis.url) as client:
        eventually(lambda: client.zcard("asgi:group:inbox"))
    eventually(lambda: "order.settled" in company.hooks.events(order))
