"""The ways in which a person reads and answers a request."""

from bs4 import BeautifulSoup
from django.conf import settings
from django.test import Client

from kernel.models import LedgerEntry
from kernel.services.people import user_issue_token

JSON = {"Accept": "application/json"}
TWO_PEOPLE = "[[review.tiers]]\napprovers = 2"


def signed_in(actor, **options):
    client = Client(**options)
    client.force_login(actor.user, settings.AUTHENTICATION_BACKENDS[-1])
    return client


def with_token(actor):
    token = user_issue_token(actor=actor, user=actor.user)
    return Client(headers={"Authorization": f"Bearer {token}"}, enforce_csrf_checks=True)


def answer_in_inbox(client, order, answer="approve", **fields):
    form = {"answer": answer, "digest": order.digest, **fields}
    return client.post(f"/inbox/{order.id}/", form, headers=JSON)


def answer_by_api(client, order, **fields):
    body = {"approved": True, "digest": order.digest, **fields}
    return client.post(f"/v1/approvals/{order.id}/answer", body, "application/json")


def page_of(response):
    return BeautifulSoup(response.content, "html.parser")


def words(element):
    return " ".join(element.get_text().split())


def card_of(client, order):
    return page_of(client.get(f"/inbox/{order.id}/")).select_one(".card")


def state_of(order):
    order.refresh_from_db()
    return order.state


def debits(order):
    return LedgerEntry.objects.filter(order=order).count()
