"""What only a browser shows: scripts that meddle, reloads, and narrow screens."""

import pytest
from playwright.sync_api import expect

from tests.console.driving import follow, shows, submit
from tests.support.processes import reserved_port

PRODUCTS = "/admin/marketplace/product/"
# Whatever sticks out of the screen or is cut short, unless it is in a box that scrolls.
CUT_OFF = """() => [...document.querySelectorAll("#main *, #swagger-ui *")].filter((each) => {
  const scrolls = (box) => box && box.id !== "main" && box !== document.body &&
    (/auto|scroll/.test(getComputedStyle(box).overflowX) || scrolls(box.parentElement));
  const text = [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  if (!(text || each.matches("input, select")) || !each.checkVisibility()) return false;
  const clipped = getComputedStyle(each).overflowX === "hidden" && each.clientWidth > 1 &&
    each.scrollWidth > each.clientWidth;
  return clipped || (each.getBoundingClientRect().right > 390 && !scrolls(each));
}).map((each) => each.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def addresses(server):
    source = (
        f"from tests.console.seeding import addresses, seed\nseed({reserved_port()})\n"
        "print(*addresses())"
    )
    return server.python(source).out.split()


@pytest.fixture
def console(page, server, sign_in, addresses):
    sign_in(page, server)
    yield page
    assert page.errors == []


def test_an_import_takes_only_the_seller_from_the_list_and_keeps_it(console, server):
    console.goto(f"{server.url}{PRODUCTS}?seller=shop&category=Lighting")
    follow(console, "Import a catalog")
    content = b"Title,Price,Category\nGold bar,900.00,Bullion\n"
    console.set_input_files(
        "[name=file]", {"name": "catalog.csv", "mimeType": "text/csv", "buffer": content}
    )
    submit(console, "Preview")
    shows(console, "unchanged, for shop.")
    submit(console, "Import")
    follow(console, "See the products")
    expect(console.get_by_role("row").filter(has_text="Gold bar")).to_contain_text("Bullion")


def test_a_stale_form_keeps_what_was_typed_and_what_was_saved(console, server):
    url, other = f"{server.url}/admin/marketplace/seller/shop/edit/", console.context.new_page()
    for tab in (console, other):
        tab.goto(url)
    submit(other, "Save", payee="shop-ltd")
    shows(other, "The seller was saved.")
    submit(console, "Save", name="The Shop")
    expect(console.locator("#stale tbody td")).to_have_text(["Payee", "shop", "shop-ltd"])
    submit(console, "Save")
    expect(console.locator(".k-facts").last).to_contain_text("The Shop")
    expect(console.locator(".k-facts").last).to_contain_text("shop-ltd")


def test_a_reload_leaves_the_token_working_until_it_is_revoked(console, server):
    console.goto(f"{server.url}/admin/token/")
    submit(console, "Issue a token")
    headers = {"Authorization": f"Bearer {console.inner_text('#secret')}"}
    console.reload()
    shows(console, "Nothing was replaced")
    assert server.http.get("/v1/approvals", headers=headers).status_code == 200
    submit(console, "Revoke it")
    shows(console, "You have no token.")
    assert server.http.get("/v1/approvals", headers=headers).status_code == 401


def test_signing_out_leads_to_signing_in(console, server):
    console.locator("form[action$='/logout/']").first.evaluate("form => form.submit()")
    expect(console.get_by_text("You have signed out.")).to_be_visible()
    expect(console.get_by_role("main").locator("[name=username]")).to_be_visible()


def executed(page, name):
    """Tries a call in the API reference, and returns the reply's status and body."""
    call = page.locator(f".opblock[id$='-{name}']")
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Try it out").click()
    with page.expect_response(lambda reply: "/v1/" in reply.url) as sent:
        call.get_by_role("button", name="Execute").click()
    return sent.value.status, sent.value.json()


def test_the_api_reference_posts_as_whoever_is_signed_in(console, server):
    console.goto(f"{server.url}/v1/docs")
    status, run = executed(console, "run_scenario")
    assert (status, run["done"]) == (200, True)


def test_pages_from_an_earlier_sign_in_do_nothing_and_say_to_reload(page, server, sign_in):
    sign_in(page, server)
    floor, reference = page.context.new_page(), page.context.new_page()
    floor.goto(f"{server.url}/demo/pay")
    reference.goto(f"{server.url}/v1/docs")
    page.locator("form[action$='/logout/']").first.evaluate("form => form.submit()")
    page.wait_for_selector("[name=username]")
    sign_in(page, server)

    floor.get_by_role("button", name="Authorize checkout").click()
    expect(floor.get_by_role("alert")).to_contain_text("from an earlier sign-in")
    status, error = executed(reference, "run_scenario")
    assert (status, "Reload it" in error["message"]) == (403, True)


def test_the_api_reference_says_how_to_get_a_key_and_takes_it_once(console, server):
    console.goto(f"{server.url}/v1/docs")
    with console.expect_popup() as opened:
        console.get_by_role("link", name="adding an agent").click()
    opened.value.check("[name=sandbox]")
    submit(opened.value, "Add agent", id="trial")
    key = opened.value.inner_text("#secret")
    console.context.clear_cookies()

    console.get_by_role("button", name="Authorize", exact=True).click()
    boxes = console.locator(".auth-container")
    expect(boxes.locator("h4 code")).to_have_text(["AgentKey", "ApproverToken"])
    boxes.first.locator("input").fill(key)
    boxes.first.locator("button.authorize").click()
    boxes.first.get_by_role("button", name="Close").click()
    for name in ("list_mandates", "list_sellers"):
        assert executed(console, name)[0] == 200


@pytest.mark.timeout(600)  # it opens every page of the console
def test_nothing_is_cut_off_on_a_phone_and_no_page_shows_a_flag(console, server, addresses):
    console.set_viewport_size({"width": 390, "height": 800})
    faults = {}
    for address in [*addresses, "/v1/docs"]:
        assert console.goto(server.url + address).ok, address
        console.wait_for_selector("h1, .opblock")
        if found := console.evaluate(CUT_OFF):
            faults[address] = found[:3]
        assert console.get_by_role("main").count() == 1, address
        assert " --" not in console.inner_text("body"), address
    assert faults == {}
