"""A purchase order's page, for its supplier. The address is the only credential."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from kavach_site.api.throttle import request_count
from kavach_site.pages.quantities import QuantitiesForm
from kernel.errors import ConflictError, InvalidError, KavachError
from kernel.models import Fulfilment
from kernel.orders import supplier_replies as replies
from kernel.orders.purchase_orders import fulfilment_by_link
from kernel.services.purchase_orders import purchase_order_read

_GONE = 410


class ShipmentForm(QuantitiesForm):
    prefilled = True
    tracking = forms.CharField(
        label="Tracking number", required=False, max_length=replies.MAX_TRACKING
    )
    number = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, fulfilment: Fulfilment, data: Any = None) -> None:
        initial = {"number": len(fulfilment.shipments) + 1}
        super().__init__(data, fulfilment.order, done=fulfilment.shipped, initial=initial)


# No cookie gives any right here, so there is nothing to forge, and a seller's service can post.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def supplier_page(request: HttpRequest, token: str) -> HttpResponse:
    try:
        fulfilment = fulfilment_by_link(token)
        request_count(fulfilment.link_hash)
        replies.answerable(fulfilment.order)
    except KavachError as error:
        status = _GONE if isinstance(error, ConflictError) else error.status
        return _notice(request, error.message, status)
    if request.method != "POST":
        return _page(request, fulfilment, ShipmentForm(fulfilment))
    form = ShipmentForm(fulfilment, request.POST if request.POST.get("action") == "ship" else None)
    try:
        fulfilment = _reply(request, token, form)
    except KavachError as error:
        if not isinstance(error, InvalidError):  # it has changed, so what was typed is out of date
            fulfilment.refresh_from_db()
            form = ShipmentForm(fulfilment)
        if error.code in ("fulfilment_ended", "unknown_link"):
            return _notice(request, error.message, error.status)
        return _page(request, fulfilment, form, error)
    if not fulfilment.open:
        return _notice(request, f"You have declined purchase order {fulfilment.number}.", 200)
    return HttpResponseRedirect(request.path, status=303)


def _reply(request: HttpRequest, token: str, form: ShipmentForm) -> Fulfilment:
    action, note = request.POST.get("action"), request.POST.get("note", "")
    if action == "accept":
        return replies.supplier_accept(token=token, note=note)
    if action == "decline":
        return replies.supplier_decline(token=token, note=note)
    if action != "ship":
        raise InvalidError("unknown_action", "The action must be accept, decline or ship.")
    if not form.is_valid():
        raise InvalidError("invalid_shipment", "Check the shipment.")
    return replies.supplier_ship(token=token, note=note, **form.cleaned_data)


def _page(
    request: HttpRequest,
    fulfilment: Fulfilment,
    form: ShipmentForm,
    error: KavachError | None = None,
) -> HttpResponse:
    purchase = purchase_order_read(fulfilment)
    titles = {line.product_id: line.title for line in purchase.lines}
    context = {
        "purchase": purchase,
        "fulfilment": fulfilment,
        "shipments": [
            ([(titles[id], units) for id, units in each["lines"].items()], each["tracking"])
            for each in fulfilment.shipments
        ],
        "form": form,
        "error": error and error.message,
    }
    return render(request, "supplier/page.html", context, status=error.status if error else 200)


def _notice(request: HttpRequest, notice: str, status: int) -> HttpResponse:
    context = {"notice": notice, "advice": "For anything more, write to the buyer."}
    return render(request, "supplier/notice.html", context, status=status)
