"""Not even a superuser who holds every role can edit or delete the record."""

import pytest
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.urls import reverse

from kernel.access import Role
from kernel.models import Answer, Checkpoint, Event, Hold, Leaf, LedgerEntry, Order
from tests.support import cast
from tests.support.books import assert_books_agree


def test_a_superuser_cannot_edit_delete_or_bulk_delete_in_the_admin(client, full_order):
    root = cast.person("root", *Role).user
    User.objects.filter(pk=root.pk).update(is_superuser=True)
    client.force_login(root, "django.contrib.auth.backends.ModelBackend")
    for model in (Order, Hold, LedgerEntry, Event):
        before = list(model.objects.order_by("pk").values())
        page, pk = f"admin:kernel_{model._meta.model_name}", model.objects.earliest("pk").pk
        listing = reverse(f"{page}_changelist")
        assert client.get(listing).status_code == 200
        edit = {"post": "yes", "_save": "Save", "amount": 1, "total": 1, "body": "{}"}
        for action, args in (("add", []), ("change", [pk]), ("delete", [pk])):
            answer = client.post(reverse(f"{page}_{action}", args=args), edit)
            assert answer.status_code in (403, 404, 405), (model, action)
        everything = [str(each) for each in model.objects.values_list("pk", flat=True)]
        bulk = {"action": "delete_selected", "_selected_action": everything, "post": "yes"}
        assert client.post(listing, bulk).status_code < 500
        assert list(model.objects.order_by("pk").values()) == before
    assert_books_agree()


def test_the_database_refuses_it_too(full_order):
    for model, column in [
        (Event, "body"),
        (Leaf, "hash"),
        (Checkpoint, "note"),
        (LedgerEntry, "credit"),
        (Answer, "by"),
    ]:
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            model.objects.update(**{column: "edited"})
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            model.objects.all().delete()
    assert_books_agree()
