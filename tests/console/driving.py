"""Driving the console in a browser."""

from playwright.sync_api import expect


def follow(page, name):
    page.locator("#main").get_by_role("link", name=name, exact=True).click()


def open_list(page, name):
    page.locator("#nav-sidebar-apps").get_by_role("link", name=name).click()


def submit(page, button, **fields):
    for name, value in fields.items():
        page.fill(f"#main [name={name}]", value)
    page.get_by_role("button", name=button, exact=True).click()


def shows(page, text):
    expect(page.locator("#main")).to_contain_text(text)


def downloaded(page, name):
    with page.expect_download() as download:
        follow(page, name)
    return download.value.path().read_text("utf-8-sig")
