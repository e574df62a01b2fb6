import random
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
from kernel.models import BankEntry, Event, Payout, PayoutBatch, PayoutFile, UnmatchedPayment
from kernel.orders.payout_view import payout_view
from kernel.rails.bank import batches, reading
from kernel.rails.bank.importing import bank_file_import
from kernel.services import payouts
from kernel.services.freezes import freeze_set
from kernel.services.payout_methods import wallet_set_payouts
from marketplace.models import Seller
from tests.support import cast
from tests.support.bank import CLOSED, PAYER, PAYING, UNKNOWN_BANK
from tests.support.paying import (
    IBAN,
    OTHER_IBAN,
    owed_to,
    paying_buyer,
    payout_for,
    set_account,
    set_terms,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def buy():
    buyer = paying_buyer("bank", **PAYING)

    def buy(price=10_000, seller="shop", iban=IBAN):
        item = cast.product(price=price, seller=seller, currency="EUR")
        set_account(seller, iban=iban)
        return buyer.buy(item)

    return buy


@pytest.fixture
def order(buy):
    return buy()


@pytest.fixture
def verified(kavach):
    yield
    done = kavach("audit", "verify")
    assert done.status == 0, done.out + done.err


def make():
    return batches.batch_make(actor=cast.operator(), wallet_id="main")


def file():
    return batches.batch_content(make().batch.id)


def take(*contents):
    """Imports them, and adds up what was new."""
    results = [bank_file_import(actor=cast.operator(), content=each) for each in contents]
    names = "paid", "failed", "returned", "unmatched"
    counts = {name: sum(getattr(each, name) for each in results) for name in names}
    return {name: count for name, count in counts.items() if count}


def warnings(content):
    return " ".join(bank_file_import(actor=cast.operator(), content=content).warnings)


def pay(bank):
    assert bank.upload(file()) == 202
    bank.advance()


def booking(bank):
    return next(each for each in bank.statements() if b"<Ntry>" in each)


def act(service, order, **arguments):
    return service(actor=cast.operator(), payout_id=order.id, **arguments)


def reconcile():
    return payouts.payouts_reconcile(actor=cast.operator(), wallet_id="main")


def state(order):
    return payout_for(order).state


def key(order, number=1):
    return f"{payout_for(order).purchase_id}-{number}"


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


@pytest.mark.parametrize(("iban", "code"), [(CLOSED, "AC04"), (UNKNOWN_BANK, "RC01")])
def test_one_rejected_transfer_fails_alone(bank, buy, iban, code, verified):
    good, bad = buy(), buy(2_000, "other", iban)
    pay(bank)
    assert take(*bank.sent()) == {"paid": 1, "failed": 1}
    assert code in payout_view(payout_for(bad)).reason
    assert iban not in str(Event.objects.values_list("body")[::1])
    assert (bank.paid(), owed_to("other")) == ([(key(good), 10_000)], 2_000)


@pytest.mark.parametrize("behaviour", ["reject-file", "insufficient-funds"])
def test_a_rejected_file_is_paid_by_a_new_one(bank, order, behaviour, verified):
    bank.behave(behaviour, balance=1)
    batch = make().batch
    bank.upload(batches.batch_content(batch.id))
    assert take(*bank.sent()) == {"failed": 1}
    with pytest.raises(ConflictError, match="rejected"):
        batches.batch_content(batch.id)
    bank.behave("accept", balance=50_000)
    assert batches.batch_retry(actor=cast.operator(), batch_id=batch.id) == 1
    pay(bank)
    assert take(*bank.sent()) == {"paid": 1}
    assert bank.paid() == [(key(order, 2), 10_000)]


def test_a_second_upload_fails_nothing(bank, order):
    bank.behave("duplicate-file")
    content = file()
    assert [bank.upload(content), bank.upload(content)] == [202, 422]
    assert "first one stands" in warnings(bank.sent("pain.002")[1])
    with pytest.raises(ConflictError, match="has had the file"):
        act(payouts.payout_fail, order, reason="Never uploaded")
    bank.advance()
    assert (take(*bank.sent()), bank.paid()) == ({"paid": 1}, [(key(order), 10_000)])


def test_a_silent_bank_still_pays(bank, order):
    bank.behave("silent")
    pay(bank)
    assert (bank.sent("pain.002"), take(*bank.statements())) == ([], {"paid": 1})


def test_a_gap_in_a_statement_leaves_it_sent(bank, order):
    bank.behave("statement-gap")
    pay(bank)
    said = " ".join(map(warnings, bank.statements()))
    assert ("differ from its entries by 100.00 EUR" in said, state(order)) == (True, "sent")
    assert take(*bank.sent("camt.054")) == {"paid": 1}


def test_a_missing_statement_is_named(bank, order):
    bank.advance(7)
    first, second, third, *_ = bank.statements()
    assert (warnings(first), "is missing" in warnings(third)) == ("", True)
    assert (warnings(second), warnings(third)) == ("", "")


@pytest.mark.parametrize("seed", range(4))
def test_a_return_counts_once_in_any_order(bank, order, seed, verified):
    bank.behave("return-later", parameters={"days": 1})
    pay(bank)
    bank.advance()
    messages = [each for each in bank.sent() if key(order).encode() in each] * 2
    random.Random(seed).shuffle(messages)
    counts = take(*messages)
    assert (counts["returned"], counts.get("unmatched"), state(order)) == (1, None, "returned")
    assert (owed_to(), bank.paid()) == (10_000, [])
    bank.behave("accept", parameters={})
    act(payouts.payout_retry, order)
    pay(bank)
    assert (take(*reversed(messages)), take(*bank.statements())) == ({}, {"paid": 1})
    assert bank.paid() == [(key(order, 2), 10_000)]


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
    assert "withdrawn" in payouts.unmatched_open().get().detail
    assert (take(*bank.sent()), owed_to()) == ({"returned": 1}, 10_000)


def test_a_rebuilt_file_that_pays_twice_is_found(bank, order):
    content = file()
    bank.upload(content), bank.upload(content.replace(b"<MsgId>", b"<MsgId>2"))
    bank.advance()
    assert take(*reversed(bank.sent() * 2)) == {"paid": 1, "unmatched": 1}
    assert "second time" in payouts.unmatched_open().get().detail


def test_the_recall_of_a_second_debit_does_not_make_it_owed_again(bank, order, verified):
    content = file()
    bank.upload(content), bank.upload(content.replace(b"<MsgId>", b"<MsgId>2"))
    bank.advance()
    take(*bank.sent())
    second = payouts.unmatched_open().get()
    payouts.unmatched_close(actor=cast.operator(), unmatched_id=second.pk, reason="Recalled")
    act(payouts.payout_fail, order, reason="The recall came", returned=True)
    assert (act(payouts.payout_retry, order).state, make().batch) == ("paid", None)


@pytest.mark.parametrize(("iban", "after"), [(IBAN, "paid"), (OTHER_IBAN, "due")])
def test_a_forgotten_debit_pays_only_the_account_that_it_went_to(bank, order, iban, after):
    content = file()
    act(payouts.payout_fail, order, reason="Never uploaded")
    act(payouts.payout_retry, order)
    forgotten = content.replace(key(order).encode(), key(order, 2).encode())
    bank.upload(forgotten.replace(IBAN.encode(), iban.encode()))
    bank.advance()
    take(booking(bank))
    assert (state(order), make().batch) == (after, None)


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
    debit = payouts.unmatched_open().get()
    payouts.unmatched_close(actor=cast.operator(), unmatched_id=debit.pk, reason="Converted")
    with time_machine.travel(clock.now() + timedelta(days=8)), pytest.raises(ConflictError):
        act(payouts.payout_fail, order, reason="Never left")
    assert act(payouts.payout_confirm, order, reference="Converted").state == "paid"


def test_an_account_set_after_reconciling_is_reconciled_too():
    buyer, item = paying_buyer(currency="EUR"), cast.product(currency="EUR")
    set_account(iban=IBAN)
    payouts.payouts_hold_for_restore()
    assert reconcile() == []
    wallet_set_payouts(
        actor=cast.owner(), wallet_id="main", method="bank", from_account=PAYER, from_name="ACME"
    )
    buyer.buy(item)
    assert "restored" in str(make().held)


def test_a_debit_that_a_person_had_confirmed_is_no_news(bank, order):
    pay(bank)
    act(payouts.payout_confirm, order, reference="Seen online")
    assert take(*bank.sent()) == {}


@pytest.mark.parametrize(
    ("old", "new", "detail"),
    [
        (b">100.00<", b">100.01<", "sent for 100.00 EUR"),
        (b'"EUR">100.00<', b'"USD">100.00<', "not in euros"),
        (IBAN.encode(), OTHER_IBAN.encode(), "not the account in its file"),
        (b"<(EndToEndId|PmtInfId)>[^<]+", rb"<\1>NOTPROVIDED", "but no payout in it"),
        (b"<Refs>.*</Refs>", b"", "has the account and the amount"),
    ],
)
def test_a_debit_that_is_not_quite_the_payout_goes_to_a_person(bank, order, old, new, detail):
    pay(bank)
    altered = re.sub(old, new, booking(bank), flags=re.S)
    assert (take(altered, altered), state(order)) == ({"unmatched": 1}, "sent")
    assert detail in payouts.unmatched_open().get().detail


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"^", b"\xef\xbb\xbf"),
        (b"^", b"\r\n"),
        (b"<Sts>.*?</Sts>", b"<Sts>BOOK</Sts>"),
        (b">100.00<", b">100<"),
        (b"<EndToEndId>[^<]+</EndToEndId>", b""),
        (b"<AcctSvcrRef>[^<]+</AcctSvcrRef>", b""),
        (b"(?<=<EndToEndId>)[^<]+", lambda found: found[0].upper()),
        (b"<Document.*", rb"<Envelope>\g<0></Envelope>"),
    ],
)
def test_banks_spell_one_debit_in_many_ways(bank, order, old, new):
    pay(bank)
    assert take(re.sub(old, new, booking(bank), flags=re.S)) == {"paid": 1}
    assert take(*bank.sent("camt.054")) == {}


def test_transfers_booked_as_one_sum_are_paid_one_by_one(bank, buy):
    buy(), buy()
    pay(bank)
    lump = re.sub(b"</NtryDtls>\\s*</Ntry>\\s*<Ntry>.*?<NtryDtls>", b"", booking(bank), flags=re.S)
    assert take(lump.replace(b">100.00<", b">200.00<", 1)) == {"paid": 2}


def test_a_pending_entry_pays_nothing_and_bars_withdrawal(bank, order):
    pay(bank)
    assert take(booking(bank).replace(b">BOOK<", b">PDNG<")) == {}
    assert (state(order), PayoutBatch.objects.get().state) == ("sent", "received")
    assert take(booking(bank)) == {"paid": 1}


def test_other_accounts_and_other_movements_need_nobody(bank, order):
    pay(bank)
    elsewhere = booking(bank).replace(PAYER.encode(), CLOSED.encode())
    assert ("No wallet pays from NL ••••0003" in warnings(elsewhere), state(order)) == (
        True,
        "sent",
    )
    rent = re.sub(b"<Refs>.*</Refs>", b"", booking(bank), flags=re.S).replace(b">100.", b">900.")
    assert bank_file_import(actor=cast.operator(), content=rent).unrelated == 1
    assert (BankEntry.objects.count(), UnmatchedPayment.objects.count()) == (0, 0)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: b"", "not XML"),
        (lambda good: b"Date;Amount\n", "not XML"),
        (lambda good: good[:-20], "cut short"),
        (lambda good: good.replace(b"utf-8", b"klingon"), "not XML"),
        (lambda good: b"PK\x03\x04", "zip"),
        (lambda good: b"<html/>", "not a pain.002"),
        (lambda good: batches.batch_content(PayoutBatch.objects.get().id), "goes to the bank"),
        (
            lambda good: good.replace(b"<Document", b'<!DOCTYPE d [<!ENTITY a "a">]><Document'),
            "DTD",
        ),
        (lambda good: b"<a>" * 50, "nests"),
        (lambda good: b" " * (reading.MAX_BYTES + 1), "50 MB"),
        (lambda good: good.replace(b">100.00<", b">100,00<"), "an amount"),
        (lambda good: good.replace(b">100.00<", b">100.001<"), "an amount"),
        (lambda good: re.sub(b"<FrDtTm>....", b"<FrDtTm>soon", good), "a date"),
    ],
)
def test_a_file_that_is_not_one_gets_a_sentence(bank, order, spoil, cause):
    pay(bank)
    with pytest.raises(InvalidError, match=cause):
        take(spoil(booking(bank)))
    assert state(order) == "sent"


def test_after_a_restore_the_statements_must_reach_it_and_run_on(bank, order):
    bank.advance(14)
    statements = bank.statements()
    take(statements[0])
    with mock.patch.object(clock, "now", return_value=clock.now() + timedelta(days=6)):
        payouts.payouts_hold_for_restore()
    with pytest.raises(ConflictError, match="Import its statements"):
        reconcile()
    take(*statements[2:])
    (gap,) = reconcile()
    assert ("is missing" in gap.detail, make().batch) == (True, None)
    take(statements[1])
    assert (reconcile(), make().batch.count) == ([], 1)
    assert Payout.objects.get().state == "sent"
