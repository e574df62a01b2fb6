"""Fixed SQL stores and finds what the ORM would."""

from datetime import datetime, timedelta, timezone

import pytest
from django.db import IntegrityError, transaction

from kernel.models import UnsealedHead
from kernel.store import sql
from marketplace.models import Seller

pytestmark = pytest.mark.django_db

NOON_IN_DELHI = datetime(2030, 1, 1, 12, tzinfo=timezone(timedelta(hours=5, minutes=30)))


def seller(**values):
    return Seller(id="shop", created_at=NOON_IN_DELHI, **values)


def head():
    return UnsealedHead(chain="test", seq=1, created_at=NOON_IN_DELHI)


def fields(instance):
    return vars(instance) | {"_state": (instance._state.adding, instance._state.db)}


def test_the_orm_and_fixed_sql_agree_on_a_row_and_its_time():
    written = seller(name="100% %s ? $1", sandbox=True)
    sql.write([written, head()], [])
    assert fields(written) == fields(Seller.objects.get(created_at=NOON_IN_DELHI))
    query = "SELECT name FROM marketplace_seller WHERE created_at = "
    assert sql.fetch(query + "%s", [NOON_IN_DELHI]) == [(written.name,)]
    assert sql.fetch(query + "%(at)s", {"at": NOON_IN_DELHI}) == [(written.name,)]
    assert UnsealedHead.objects.filter(chain="test").count() == 1


def test_placeholders_may_repeat_come_in_any_order_and_stand_beside_a_percent_sign():
    query = "SELECT %(b)s || '%%s' || %(a)s || %(b)s"
    assert sql.fetch(query, {"a": "1", "b": "$2", "unused": ""}) == [("$2%s1$2",)]
    assert sql.fetch("SELECT %s || '%%' || %s", ["a", "b"]) == [("a%b",)]


def test_each_of_the_updates_sent_together_must_change_a_row():
    sql.write([seller(), head()], [])
    rename = "UPDATE marketplace_seller SET name = %s WHERE id = %s"
    advance = ("UPDATE kernel_unsealedhead SET seq = seq + 1 WHERE chain = %s", ["test"])
    sql.write([], [(rename, ["New", "shop"]), advance])
    assert (Seller.objects.get().name, UnsealedHead.objects.get(chain="test").seq) == ("New", 2)
    with pytest.raises(sql.ContendedError):
        sql.write([], [(rename, ["New", "nobody"]), advance])


def test_a_broken_constraint_undoes_the_transaction():
    with pytest.raises(IntegrityError), transaction.atomic():
        sql.write([head(), seller(), seller()], [])
    assert not UnsealedHead.objects.filter(chain="test").exists()
