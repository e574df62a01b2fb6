"""The console's eval pages in a real browser, after a restart."""

from playwright.sync_api import expect

from tests.support import cast

# What a server leaves when it is killed in the middle of an eval.
CUT_SHORT = """
from agents.lab.evals.spec import Spec
from agents.models import Evaluation
from kernel import clock
from tests.support import cast

cast.wallet("first")
spec = Spec.for_wallet(cast.wallet("second"), scenarios=27, seed=1).model_dump(mode="json")
times = {"created_at": clock.now(), "heard_at": clock.now()}
Evaluation.objects.create(wallet="second", spec=spec, status="running", started_by="owner", **times)
"""


def test_an_eval_cut_short_ends_and_its_own_wallet_can_be_run_again(install, page, sign_in):
    server = install()
    server.python(CUT_SHORT)
    sign_in(page, server.start(), "owner", cast.PASSWORD)
    page.get_by_role("link", name="Needs attention").first.click()
    row = page.get_by_role("listitem").filter(has_text="The eval of wallet second failed")
    expect(row).to_contain_text("stopped part-way")

    row.get_by_role("link", name="Run an eval now").click()
    expect(page.get_by_label("Whose policy")).to_have_value("second")
    page.get_by_label("Scenarios").press("Enter")
    expect(page.get_by_text("Eval 2 of wallet second").first).to_be_visible()
    server.web.kill()
