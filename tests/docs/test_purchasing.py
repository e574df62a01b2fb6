"""docs/purchasing.md, followed to the letter: a real server, a mail server and two phones."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.approvals.receivers import Mailbox
from tests.support.processes import KAVACH, eventually

ROOT = Path(__file__).resolve().parents[2]
PHONE = {"viewport": {"width": 390, "height": 844}}


def follow(server, *steps, **variables):
    script = f'kavach() {{ "{KAVACH[0]}" "{KAVACH[1]}" "$@"; }}\n' + "".join(steps)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = server.env | {"PATH": path, "KAVACH_URL": server.url, "no_proxy": "*", **variables}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=server.folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_order_is_mailed_part_shipped_closed_short_and_proven(install, new_page, sign_in):
    manual = (ROOT / "docs" / "purchasing.md").read_text()
    set_up, restock, check = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)
    with Mailbox() as mailbox:
        mail = {"EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": mailbox.port, "EMAIL_SECURITY": "none"}
        server = install(**mail, KAVACH_COMPANY="Lotus Labs").start()
        (server.folder / "tests").symlink_to(ROOT / "tests")
        order_id = re.search(r"ord_\w+", follow(server, set_up, restock))[0]
        text = eventually(lambda: mailbox.mails)[0].get_content()
        for expected in (
            "Ream",
            "Tax: 135.00 INR",
            "Shipping: 100.00 INR",
            "985.00 INR",
            "12 MG Road",
        ):
            assert expected in text
        [link] = re.findall(r"http\S+", text)

        supplier = new_page(**PHONE)
        supplier.goto(link)
        supplier.get_by_role("button", name="Accept the order").click()
        supplier.get_by_label("A4 Copier Paper").fill("1")
        supplier.get_by_label("Tracking number").fill("BD 4471")
        assert (fits(supplier), Axe().run(supplier).violations_count) == (True, 0)
        supplier.get_by_role("button", name="Record the shipment").click()
        expect(supplier.get_by_role("status")).to_contain_text("Tracking: BD 4471")
        assert supplier.errors == []

        operator = new_page(**PHONE)
        sign_in(operator, server)
        operator.goto(f"{server.url}/admin/kernel/order/{order_id}/change/")
        expect(operator.locator("#fulfilment")).to_contain_text("BD 4471")
        operator.get_by_role("link", name="Receive goods").click()
        operator.get_by_label("A4 Copier Paper").fill("1")
        operator.get_by_label("Whiteboard Marker").fill("10")
        operator.get_by_label("No more will come").check()
        assert fits(operator)
        operator.get_by_role("button", name="Record").click()
        expect(operator.locator(".k-lead")).to_contain_text("closed with 11 of 12 received")

        shown = follow(server, check, ORDER=order_id)
        assert len(mailbox.mails) == 1
    for figure in ("312.70", "9,327.70", "4,327.70"):
        assert figure in shown
        assert figure in manual
    assert supplier.goto(link).status == 410

    server.kavach("audit", "export", order_id, "-o", "order.json")
    key = server.http.get("/.well-known/jwks.json").json()["keys"][0]["verifier_key"]
    server.kavach("verify", "order.json", "--key", key)
    evidence = json.loads((server.folder / "order.json").read_text())
    assert (evidence["order"]["refunded"], evidence["payout"]["amount"]) == (312_70, 672_30)
    assert sorted(evidence["fulfilment"]["received"].values()) == [1, 10]
    assert "MG Road" not in json.dumps(evidence["events"])
