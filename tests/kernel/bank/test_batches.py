"""Making a payment file, and taking it back."""

import re
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
import sepaxml
import time_machine
import xmlschema

from kernel import clock
from kernel.errors import ConflictError, ForbiddenError, InvalidError
from kernel.models import Event, PayoutFile
from kernel.rails.bank import batches
from kernel.rails.bank.importing import bank_file_import
from kernel.services import payouts, reconciliation
from kernel.services.freezes import freeze_set
from marketplace.models import Seller
from tests.kernel.bank.steps import (
    act,
    booking,
    file,
    key,
    make,
    pay,
    state,
    take,
    warnings,
)
from tests.support import cast
from tests.support.bank import CLOSED
from tests.support.paying import (
    IBAN,
    OTHER_IBAN,
    owed_to,
    set_terms,
)

pytestmark = pytest.mark.django_db


def test_a_purchase_runs_from_a_search_to_a_debit(bank, order, kavach, tmp_path, verified):
    out, again, cli = tmp_path / "pay.xml", tmp_path / "again.xml", ("--as", "operator", "--json")
    cast.operator()
    made = kavach("payout", "batch", "main", "-o", out, *cli).json
    assert (made["count"], made["total"], out.stat().st_mode & 0o077) == (1, 10_000, 0)
    assert kavach("payout", "batch", "main", "-o", again, *cli).json["count"] == 0
    assert not again.exists()
    kavach("payout", "file", made["id"], "-o", again)
    assert again.read_bytes() == out.read_bytes()
    assert IBAN not in str([*PayoutFile.objects.values_list(), *Event.objects.values_list()])

    bank.upload(out.read_bytes())
    assert (take(*bank.sent("pain.002")), state(order)) == ({}, "sent")
    bank.advance()
    out.write_bytes(booking(bank))
    assert kavach("payout", "import", out, *cli).json["paid"] == 1
    shown = kavach("payout", "show", order.id, "--json").json
    assert (shown["state"], shown["reference"], owed_to()) == ("paid", "MB-PMT-1", 0)
    assert take(*bank.sent()) == {}
    assert bank.paid() == [(key(order), 10_000)]
    (listed,) = kavach("payout", "batches", "--json").json
    assert (listed["state"], listed["paid"]) == ("accepted", 1)


def test_the_file_fits_the_schema_whatever_a_seller_is_called(bank, buy):
    buy(), buy(5, "tiny", OTHER_IBAN)
    set_terms(legal_name="Müller & Söhne <GmbH> 北京 " + "x" * 80)
    Seller.objects.filter(pk="tiny").update(name="**\x0b*")
    content = file()
    schema = Path(sepaxml.__file__).with_name("schemas") / "pain.001.001.09.xsd"
    xmlschema.validate(content.decode(), str(schema))
    assert b"<Nm>Muller + Sohne GmbH BeiJing xx" in content
    assert bank.http.post("/_mock/validate", content=content).status_code == 200


def test_an_output_that_cannot_be_written_loses_nothing(order, kavach, tmp_path):
    batch = "payout", "batch", "main", "--as", cast.operator().name, "-o"
    assert (kavach(*batch, tmp_path / "no" / "a.xml").status, state(order)) == (1, "due")
    with mock.patch.object(Path, "write_bytes", side_effect=OSError(28, "No space left")):
        done = kavach(*batch, tmp_path / "a.xml")
    batch_id = re.search(r"payout file (\S+)", done.err)[1]
    assert key(order).encode() in batches.batch_content(batch_id)


def test_what_is_held_or_does_not_fit_waits_for_another_batch(buy, monkeypatch):
    frozen, *_ = buy(seller="cold"), buy(), buy()
    freeze_set(actor=cast.operator(), scope="seller", target_id="cold", reason="Check", frozen=True)
    monkeypatch.setattr(batches, "MAX_PAYOUTS", 1)
    first, second, third = make(), make(), make()
    assert (first.batch.count, first.held.total(), second.batch.count) == (1, 2, 1)
    assert (third.batch, state(frozen)) == (None, "due")
    assert "frozen" in str(third.held)


def test_it_takes_euros_and_an_operator(order):
    with pytest.raises(ForbiddenError):
        batches.batch_make(actor=cast.owner(), wallet_id="main")
    with pytest.raises(ForbiddenError):
        bank_file_import(actor=cast.owner(), content=b"")
    with pytest.raises(InvalidError, match="EUR"):
        payouts.payout_rail("bank").check(currency="USD")


def test_withdrawing_one_payout_withdraws_its_file(bank, buy, verified):
    first, second = buy(), buy()
    batch = make().batch
    act(payouts.payout_fail, first, reason="Never uploaded")
    assert (state(first), state(second)) == ("failed", "failed")
    with pytest.raises(ConflictError, match="withdrawn"):
        batches.batch_content(batch.id)
    batches.batch_retry(actor=cast.operator(), batch_id=batch.id)
    pay(bank)
    assert (take(*bank.sent()), len(bank.paid())) == ({"paid": 2}, 2)


def test_a_withdrawn_file_that_was_uploaded_after_all_is_not_paid_again(bank, order, verified):
    bank.behave("return-later", parameters={"days": 1})
    bank.upload(file())
    act(payouts.payout_fail, order, reason="Never uploaded")
    act(payouts.payout_retry, order)
    assert take(*bank.sent("pain.002")) == {"unmatched": 1}
    assert (make().batch, state(order)) == (None, "due")
    bank.advance(10)
    assert take(booking(bank)) == {"paid": 1, "unmatched": 1}
    assert "withdrawn" in reconciliation.unmatched_open().get().detail
    assert (take(*bank.sent()), owed_to()) == ({"returned": 1}, 10_000)


def test_a_transfer_that_no_statement_shows_can_be_failed_after_a_week(bank, buy, verified):
    order = buy(iban=CLOSED)
    bank.upload(file())
    duplicate = bank.sent("pain.002")[0].replace(b"AC04", b"AM05")
    assert "stays sent" in warnings(re.sub(b"<GrpSts>RJCT", b"<GrpSts>PART", duplicate))
    bank.advance(14)
    first, second, *rest = bank.statements()
    take(first, *rest)
    with time_machine.travel(clock.now() + timedelta(days=8)):
        with pytest.raises(ConflictError, match="no gap"):
            act(payouts.payout_fail, order, reason="The bank will not pay it")
        take(second)
    with pytest.raises(ConflictError, match="wait a week"):
        act(payouts.payout_fail, order, reason="The bank will not pay it")
    with time_machine.travel(clock.now() + timedelta(days=8)):
        assert act(payouts.payout_fail, order, reason="The bank will not pay it").state == "failed"


def test_a_debit_of_another_amount_cannot_be_said_never_to_have_left(bank, order):
    pay(bank)
    bank.advance(14)
    take(*(each.replace(b'"EUR">100.00<', b'"USD">100.00<') for each in bank.statements()))
    debit = reconciliation.unmatched_open().get()
    reconciliation.unmatched_close(actor=cast.operator(), unmatched_id=debit.pk, reason="Converted")
    with time_machine.travel(clock.now() + timedelta(days=8)), pytest.raises(ConflictError):
        act(payouts.payout_fail, order, reason="Never left")
    assert act(payouts.payout_confirm, order, reference="Converted").state == "paid"
