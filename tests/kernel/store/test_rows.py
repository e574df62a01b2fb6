"""Fixed SQL goes past Django's cursor and constructors, and must behave as if it had not."""

from contextlib import nullcontext
from datetime import datetime, timedelta, timezone

import pytest
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from kernel.models import Order, UnsealedHead
from kernel.store import driver, rows
from marketplace.models import Seller

pytestmark = pytest.mark.django_db

NOON_IN_DELHI = datetime(2030, 1, 1, 12, tzinfo=timezone(timedelta(hours=5, minutes=30)))


@pytest.fixture(autouse=True, params=["unwatched", "watched"])
def _either_cursor(request, db):
    with CaptureQueriesContext(connection) if request.param == "watched" else nullcontext():
        yield


def seller(seller_id="shop", **values):
    return rows.new(Seller, id=seller_id, created_at=NOON_IN_DELHI, **values)


def head():
    return rows.new(UnsealedHead, chain="test", seq=1, created_at=NOON_IN_DELHI)


def fields(instance):
    return {name: value for name, value in vars(instance).items() if name != "_state"}


def test_a_new_instance_is_what_the_constructor_makes():
    assert fields(rows.new(Order, id="ord_1", total=5)) == fields(Order(id="ord_1", total=5))
    with pytest.raises(TypeError, match="totl"):
        rows.new(Order, totl=5)


def test_the_orm_and_fixed_sql_read_the_same_row():
    written = seller(name="100% %s ? $1", sandbox=True)
    rows.insert(written, head())
    by_orm = Seller.objects.get(created_at=NOON_IN_DELHI)
    by_sql = rows.first(Seller, "name LIKE '100%%' AND id = %s", ["shop"])
    assert fields(written) == fields(by_orm) == fields(by_sql)
    assert UnsealedHead.objects.filter(chain="test").count() == 1


def test_a_created_row_learns_its_id():
    assert rows.create(head()).pk == UnsealedHead.objects.get(chain="test").pk


def test_writes_sent_together_count_only_the_rows_that_they_changed():
    rows.insert(seller(), head())
    rename = "UPDATE marketplace_seller SET name = %s WHERE id = %s"
    advance = ("UPDATE kernel_unsealedhead SET seq = seq + 1 WHERE chain = %s", ["test"])
    assert driver.write((rename, ["New", "shop"]), advance) == 2
    assert driver.write((rename, ["New", "nobody"]), advance) == 1


def test_a_broken_constraint_is_djangos_error_and_undoes_the_transaction():
    with pytest.raises(IntegrityError), transaction.atomic():
        rows.insert(head(), seller(), seller())
    assert not UnsealedHead.objects.filter(chain="test").exists()
