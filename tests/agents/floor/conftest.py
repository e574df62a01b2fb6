import re

import pytest
from playwright.sync_api import expect


class Visitor:
    """Someone at /demo/pay."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        self.banner = page.locator("#banner")
        self.panel = page.get_by_role("dialog")

    def choose(self, *labels):
        for label in labels:
            self.page.get_by_role("radio", name=label, exact=True).check()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def start(self, button="Authorize checkout"):
        with self.page.expect_response("**/v1/**?background=true") as started:
            self.press(button)
        self.run_id = started.value.json()["id"]

    def skip_to_the_end(self):
        """Returns the run as the server has it."""
        self.press("Skip")
        return self.wait_for_the_end()

    def wait_for_the_end(self):
        expect(self.page.locator("body")).to_have_attribute("data-state", "ended")
        return self.read(f"/v1/scenarios/{self.run_id}")

    def read(self, path):
        return self.page.request.get(self.server.url + path).json()

    def approve(self, order_id):
        inbox = self.page.context.new_page()
        inbox.goto(f"{self.server.url}/inbox/{order_id}/")
        inbox.get_by_role("button", name=re.compile("^Approve")).click()
        expect(inbox.get_by_text("Approved by admin").first).to_be_visible()
        inbox.close()

    def balance(self):
        return self.read("/v1/floor")["wallet"]["balance"]


@pytest.fixture(scope="module")
def cookies():
    """Each server's session, because signing in costs a password hash."""
    return {}


@pytest.fixture
def visit(new_page, sign_in, cookies):
    """Opens the floor. A test fails if the page logs an error or reaches outside unexpectedly."""
    pages = []

    def open_floor(server, **options):
        page = new_page(**options)
        if server.url not in cookies:
            door = new_page()
            sign_in(door, server)
            cookies[server.url] = door.context.cookies()
            door.close()
        page.context.add_cookies(cookies[server.url])
        page.goto(f"{server.url}/demo/pay")
        pages.append(page)
        return Visitor(page, server)

    yield open_floor
    for page in pages:
        assert (page.errors, page.outside_requests) == ([], [])


@pytest.fixture
def visitor(visit, server):
    return visit(server)
