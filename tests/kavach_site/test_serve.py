def test_the_login_page_needs_nothing_from_outside(server, page):
    page.goto(f"{server.url}/admin/login/")
    assert page.locator("[name=password]").is_visible()
    assert (page.errors, page.outside_requests) == ([], [])
