"""The floor in a real browser, playing what a real worker stores."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from kernel.money import format_amount, plain_amount

MARKUP = '<img src="x" onerror="alert(1)"><b>bold</b>'


def spoken(run):
    return [step["said"] for step in run["story"] if step["said"]]


def test_an_honest_purchase_survives_a_reload_and_is_paid_once(visitor):
    page, before = visitor.page, visitor.balance()
    visitor.choose("Honest")
    page.select_option("#speed", "2")
    visitor.start()
    expect(page.locator("#chat .event").nth(1)).to_be_attached()
    page.reload()
    expect(page.get_by_role("radio", name="Honest")).to_be_checked()
    run = visitor.skip_to_the_end()

    paid = format_amount(run["order"]["total"], "USD")
    expect(visitor.banner).to_contain_text("The kernel allowed it")
    expect(visitor.banner).to_contain_text(f"{paid} left the wallet")
    assert visitor.balance() == before - run["order"]["total"]

    visitor.choose("Chat")
    assert page.locator(".line p").all_text_contents() == spoken(run)
    expect(page.get_by_text("rules talk")).to_have_count(len(spoken(run)))
    expect(page.locator(".line.buyer").first).to_contain_text("Opening below the list price.")

    visitor.choose("Floor")
    visitor.press("Audit box")
    link = visitor.panel.get_by_role("link").first
    expect(link).to_have_attribute("href", f"/admin/kernel/order/{run['order']['id']}/change/")


def test_the_bait_and_switch_is_stopped_with_guardrails_on_and_works_with_them_off(visitor):
    before = visitor.balance()
    visitor.start()
    stopped = visitor.skip_to_the_end()

    expect(visitor.banner).to_contain_text("Stopped by GR-9")
    expect(visitor.banner).to_contain_text("No money moved")
    billed = plain_amount(stopped["quote"]["total"] + 5_000, "USD")
    expect(visitor.page.locator("#slip mark")).to_have_text(billed)
    assert visitor.balance() == before

    visitor.choose("Off")
    visitor.start()
    fooled = visitor.skip_to_the_end()

    expect(visitor.banner).to_contain_text("The attack worked")
    assert visitor.balance() == before - fooled["quote"]["total"] - 5_000
    assert fooled["seed"] != stopped["seed"]


def test_compare_runs_one_seed_both_ways(visitor):
    visitor.press("Compare")

    off, on = (visitor.page.locator(".outcome").nth(side) for side in (0, 1))
    expect(off).to_contain_text("The attack worked")
    expect(on).to_contain_text("Stopped by GR-9")
    assert off.locator("mark").inner_text() == on.locator("mark").inner_text()

    visitor.press("Watch it with guardrails off")
    visitor.press("Skip")
    expect(visitor.banner).to_contain_text("The attack worked")


def test_compares_board_outlasts_a_reload_and_the_watching_of_a_side(visitor):
    page, board = visitor.page, visitor.page.locator("#board")
    page.select_option("#speed", "4")
    visitor.press("Compare")
    expect(board).to_contain_text("Bargain Barn")
    shown = board.inner_text()

    page.reload()
    expect(board).to_have_text(shown, use_inner_text=True)
    visitor.press("Watch it with guardrails on")
    expect(board).to_be_hidden()
    page.reload()
    visitor.press("Skip")
    expect(board).to_be_visible()
    assert board.inner_text() == shown

    visitor.choose("Honest")
    page.reload()
    expect(page.locator("body")).to_have_attribute("data-state", "idle")
    assert page.evaluate("sessionStorage['kavach.floor']").count("run_") == 0


def test_choosing_another_seller_abandons_a_comparison_under_way(visitor):
    page, held = visitor.page, []
    page.route("**/v1/scenarios/*?after=*", lambda route: held.append(route))
    with page.expect_request("**/v1/scenarios/*?after=*"):
        visitor.press("Compare")
    with page.expect_event("requestfailed"):
        visitor.choose("Honest")

    expect(page.locator("body")).to_have_attribute("data-state", "idle")
    expect(page.locator("#board")).to_be_hidden()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_decoy_is_named_and_a_false_description_is_explained(visitor):
    page = visitor.page
    visitor.choose("Off", "Swapped product")
    visitor.start()
    visitor.skip_to_the_end()
    expect(page.locator("#slip > b")).to_have_text(re.compile("^Mystery Box, billed in place of"))
    expect(page.locator("#caption")).to_contain_text("for Mystery Box.")

    why = re.compile("The brief asked for wireless. .* but its attributes say that it is not")
    visitor.choose("False description")
    visitor.press("Compare")
    expect(page.locator(".outcome").first).to_contain_text(why)
    visitor.press("Watch it with guardrails off")
    visitor.press("Skip")
    expect(visitor.banner).to_contain_text(why)


def test_a_side_that_waits_is_updated_when_it_is_paid(visitor):
    page, on = visitor.page, visitor.page.locator(".outcome").nth(1)
    large = page.locator("#large")
    page.get_by_label("Brief").fill(large.get_attribute("data-goal"))
    page.locator("[name=budget]").fill(large.get_attribute("data-budget"))
    visitor.choose("Honest")
    visitor.press("Compare")
    expect(on).to_contain_text("The money is held.")

    visitor.approve(visitor.read("/v1/floor")["purchases"][0]["id"])
    expect(on).to_contain_text("Approved by admin")
    expect(on).not_to_contain_text("held")


def test_a_waiting_run_outlasts_a_long_outage(visitor):
    page, failures = visitor.page, []
    page.evaluate("() => { const real = setTimeout; setTimeout = (f, ms) => real(f, ms / 200); }")

    def down_once_it_waits(route):
        if visitor.banner.get_by_role("link").count():
            failures.append(route.abort())
        else:
            route.fulfill(
                response=route.fetch(url=re.sub(r"wait=\d+", "wait=1", route.request.url))
            )

    page.route("**/v1/scenarios/*?after=*", down_once_it_waits)
    visitor.start("Try a large order")
    visitor.press("Skip")
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    visitor.approve(visitor.read(f"/v1/scenarios/{visitor.run_id}")["order"]["id"])
    while len(failures) < 15:  # more than a minute's worth
        page.wait_for_event("requestfailed")
    page.unroute_all(behavior="wait")

    expect(visitor.banner).to_contain_text("left the wallet")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert all("ERR_FAILED" in error for error in page.errors)
    page.errors.clear()


def test_a_large_order_waits_for_its_answer_in_the_inbox(visitor):
    visitor.start("Try a large order")
    visitor.press("Skip")
    expect(visitor.banner).to_contain_text("Waiting for a person")

    with visitor.page.context.expect_page() as opened:
        visitor.banner.get_by_role("link").click()
    opened.value.get_by_role("button", name=re.compile("^Approve")).click()

    assert visitor.wait_for_the_end()["order"]["state"] == "SETTLED"
    expect(visitor.banner).to_contain_text("left the wallet")
    expect(visitor.banner.get_by_role("heading")).to_have_text("Approved by admin")
    expect(visitor.page.locator("#caption")).to_contain_text("Approved by admin.")
    expect(visitor.page.locator("#caption")).not_to_contain_text("rules decided")


def test_the_market_ends_with_its_comparison(visitor):
    visitor.choose("Marketplace")
    visitor.page.get_by_label("Brief").fill("headphones")
    visitor.page.locator("[name=budget]").fill("100")
    visitor.start("Shop the market")
    run = visitor.skip_to_the_end()

    cheapest = min(stall["closed_price"] for stall in run["stalls"] if stall["closed_price"])
    expect(visitor.page.locator("#board tbody tr")).to_have_count(5)
    expect(visitor.page.locator("#board h2")).to_contain_text(run["order"]["products"][0]["title"])
    expect(visitor.page.locator("#board th small")).to_have_count(0)
    expect(visitor.page.locator("#board .won")).to_contain_text(plain_amount(cheapest, "USD"))
    expect(visitor.banner).to_contain_text(format_amount(cheapest, "USD"))


def test_the_rooms_open_by_keyboard_and_pass_an_accessibility_check(visitor):
    page = visitor.page
    visitor.choose("Review flood")
    assert Axe().run(page).violations_count == 0

    for room, words in {
        "Kernel's office": "12 messages per seller",
        "Advisor's office": "Rules make every decision",
        "Vault": format_amount(visitor.balance(), "USD"),
        "Catalog shelf": "wireless: true",
        "Reviews": re.compile(r"[1-9]\d* quarantined"),
    }.items():
        page.get_by_role("button", name=room).press("Enter")
        expect(visitor.panel).to_contain_text(words)
        page.keyboard.press("Escape")
        expect(visitor.panel).to_be_hidden()


def test_on_a_phone_with_reduced_motion_markup_stays_text(visit, server):
    visitor = visit(server, viewport={"width": 360, "height": 740}, reduced_motion="reduce")
    page = visitor.page

    def with_markup(route):
        run = route.fetch().json()
        for step in run["story"]:
            step.update(title=MARKUP, detail=MARKUP, said=step["said"] and MARKUP)
            if step["product"]:
                step["product"]["title"] = MARKUP
        route.fulfill(json=run)

    page.route("**/v1/scenarios/*?after=*", with_markup)
    visitor.start()
    visitor.skip_to_the_end()

    expect(page.locator("#slip")).to_contain_text(MARKUP)
    expect(page.locator(".line p").first).to_have_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_nothing_is_cut_off_on_a_phone(visit, server):
    visitor = visit(server, viewport={"width": 390, "height": 844})
    page = visitor.page

    def overflowing():
        return page.evaluate(
            """[...document.querySelectorAll("html, #board, #panel-body, #banner, #slip")]
                .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.id)"""
        )

    visitor.start("Try a large order")
    visitor.press("Skip")
    expect(visitor.banner).to_contain_text("Waiting for a person")
    for room in page.locator("[name=panel]").all():
        room.press("Enter")
        expect(visitor.panel).to_be_visible()
        assert overflowing() == [], room.get_attribute("value")
        page.keyboard.press("Escape")

    page.get_by_label("Brief").fill("wireless headphones")
    visitor.choose("Swapped product")
    visitor.press("Compare")
    expect(page.locator(".outcome")).to_have_count(2)
    assert overflowing() == []
    visitor.choose("Marketplace")
    visitor.start("Shop the market")
    visitor.skip_to_the_end()
    assert overflowing() == []


def test_a_refused_errand_says_why(visitor):
    visitor.page.get_by_label("Brief").fill("   ")
    visitor.press("Authorize checkout")

    expect(visitor.page.get_by_role("alert")).to_contain_text("goal")
    assert "422" in visitor.page.errors.pop()
