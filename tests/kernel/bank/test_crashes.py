"""Real processes that are killed, and a real backup. The bank's books say what was paid."""

from tests.support.processes import Installation

SETUP = """
from tests.support import bank, cast, paying
buyer = paying.paying_buyer("bank", **bank.PAYING)
cast.operator()
item = cast.product(price=1_000, currency="EUR")
paying.set_account(iban=paying.IBAN)
"""
BUY = """
from kernel.models import Mandate
from marketplace.models import Product
from tests.support import cast
mandate = Mandate.objects.get(agent="bot")
buyer = cast.Buyer(mandate.agent, "", mandate)
for key in {keys}:
    assert buyer.order(buyer.quote(Product.objects.get(seller="shop")), key=key).payout_state
"""
# Forked, so that each death costs no start. Each command dies one write or commit later than
# the last, until it gets through.
DYING = """
import itertools, os, signal
from django.core.management import call_command
from django.db import connection

def run(step, arguments):
    steps = itertools.count()
    def tick():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
    def watched(execute, sql, *rest):
        if sql.split()[0] in ("INSERT", "UPDATE"):
            tick()
        return execute(sql, *rest)
    commit = connection.commit
    connection.commit = lambda: (tick(), commit(), tick())
    with connection.execute_wrapper(watched), open(os.devnull, "w") as nowhere:
        call_command("payout", *arguments, "--as", "operator", stdout=nowhere)

call_command("payout", "list", stdout=open(os.devnull, "w"))
connection.close()
for step in itertools.count():
    if not (child := os.fork()):
        run(step, {arguments})
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        break
print(status, step)
"""
IMPORT = """
from kernel.rails.bank.importing import bank_file_import
from tests.support import cast
for content in {contents}:
    bank_file_import(actor=cast.operator(), content=content)
"""
AS = "--as", "operator", "--json"


def die_at_each_step(site, *arguments):
    status, deaths = map(int, site.python(DYING.format(arguments=arguments)).out.split())
    assert (status, deaths > 10) == (0, True)


def test_killed_at_each_step_it_pays_once(install, bank):
    site = install()
    site.python(SETUP + BUY.format(keys=["a", "b"]))
    die_at_each_step(site, "batch", "main", "-o", "pay.xml")
    (batch,) = site.kavach("payout", "batches", "--json").json
    site.kavach("payout", "file", batch["id"], "-o", "pay.xml")
    bank.upload((site.folder / "pay.xml").read_bytes())
    bank.advance()
    statement = next(each for each in bank.statements() if b"<Ntry>" in each)
    (site.folder / "statement.xml").write_bytes(statement)
    die_at_each_step(site, "import", "statement.xml")

    listed = site.kavach("payout", "list", "--json").json
    assert [each["state"] for each in listed] == ["paid", "paid"]
    assert bank.paid() == sorted((f"{each['id'][4:]}-1", 1_000) for each in listed)
    assert site.kavach("payout", "reconcile", "main", *AS).json["ok"]
    site.kavach("audit", "verify")


def test_a_purchase_that_is_paid_lost_in_a_restore_and_retried(install, bank, tmp_path):
    site, restored = install(), Installation(tmp_path)
    site.python(SETUP + BUY.format(keys=["kept"]))
    site.kavach("backup", tmp_path / "backup.zip")
    site.python(BUY.format(keys=["lost", "late"]))
    site.kavach("payout", "batch", "main", "-o", tmp_path / "first.xml", *AS)
    bank.upload((tmp_path / "first.xml").read_bytes())

    restored.kavach("restore", "backup.zip")
    restored.python(BUY.format(keys=["lost", "new"]))
    batch, reconcile = (
        ("payout", "batch", "main", "-o", "next.xml"),
        ("payout", "reconcile", "main"),
    )
    assert restored.kavach(*batch, *AS).json == {"id": None, "count": 0, "total": 0, "held": 3}
    assert "Import its statements" in restored.kavach(*reconcile, *AS, check=False).err
    bank.advance()
    restored.python(IMPORT.format(contents=bank.sent()))
    (debit,) = restored.kavach(*reconcile, *AS, check=False).json["debits"]
    assert debit["amount"] == 1_000
    restored.python(BUY.format(keys=["late"]))
    assert restored.kavach(*reconcile, *AS).json["ok"]
    assert restored.kavach(*batch, *AS).json["count"] == 1
    bank.upload((tmp_path / "next.xml").read_bytes())
    bank.advance()
    restored.python(IMPORT.format(contents=bank.statements()))

    listed = restored.kavach("payout", "list", "--json").json
    assert [each["state"] for each in listed] == ["paid"] * 4
    assert bank.paid() == sorted((f"{each['id'][4:]}-1", 1_000) for each in listed)
    restored.kavach("audit", "verify")
