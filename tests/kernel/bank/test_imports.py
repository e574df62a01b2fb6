"""What the bank's reports, statements and returns change."""

import random
import re

import pytest

from kernel.errors import ConflictError, InvalidError
from kernel.models import BankEntry, Event, PayoutBatch, UnmatchedPayment
from kernel.orders.payout_view import payout_view
from kernel.rails.bank import batches, reading
from kernel.rails.bank.importing import bank_file_import
from kernel.services import payouts, reconciliation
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
from tests.support.bank import CLOSED, PAYER, UNKNOWN_BANK
from tests.support.paying import (
    IBAN,
    OTHER_IBAN,
    owed_to,
    payout_for,
)

pytestmark = pytest.mark.django_db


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


def test_a_rebuilt_file_that_pays_twice_is_found(bank, order):
    content = file()
    bank.upload(content), bank.upload(content.replace(b"<MsgId>", b"<MsgId>2"))
    bank.advance()
    assert take(*reversed(bank.sent() * 2)) == {"paid": 1, "unmatched": 1}
    assert "second time" in reconciliation.unmatched_open().get().detail


def test_the_recall_of_a_second_debit_does_not_make_it_owed_again(bank, order, verified):
    content = file()
    bank.upload(content), bank.upload(content.replace(b"<MsgId>", b"<MsgId>2"))
    bank.advance()
    take(*bank.sent())
    second = reconciliation.unmatched_open().get()
    reconciliation.unmatched_close(actor=cast.operator(), unmatched_id=second.pk, reason="Recalled")
    act(payouts.payout_fail, order, reason="The recall came", returned=True)
    assert (act(payouts.payout_retry, order).state, make().batch) == ("paid", None)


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
    assert detail in reconciliation.unmatched_open().get().detail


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
