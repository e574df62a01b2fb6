"""The console's own pages: one that shows something, and one whose form calls a service."""

from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse

from approvals.changes import change_path
from kavach_site.console.common.editing import EditForm
from kernel.errors import KavachError
from kernel.services.changes import ChangePendingError
from kernel.services.revisions import StaleError

# Takes the form's cleaned data. Returns a sentence that says what was done, or the next page.
Submit = Callable[[dict[str, Any]], str | HttpResponseBase]


def show(request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(request, template, {**admin.site.each_context(request), **context})


def posted(request: HttpRequest) -> QueryDict | None:
    """What to bind a form to: nothing until it has been sent."""
    return request.POST if request.method == "POST" else None


def form_page(
    request: HttpRequest,
    submit: Submit,
    form: forms.Form | None = None,
    *,
    back: str,
    template: str = "console/form.html",
    **context: Any,
) -> HttpResponseBase:
    """Show the form and, once it is valid, submit it. Without a form it asks for confirmation.

    A service's refusal appears beside the field that it names. The template takes `title`,
    `intro`, `button` and `danger`, and `if_stale`, which is said when an `EditForm` is stale.
    """
    form = forms.Form(posted(request)) if form is None else form
    stale = isinstance(form, EditForm) and form.is_stale()
    if form.is_valid():
        try:
            outcome = submit(form.cleaned_data)
        except StaleError:
            stale = True
        except ChangePendingError as pending:
            return HttpResponseRedirect(change_path(pending.change))
        except KavachError as error:
            stale = False
            form.add_error(error.param if error.param in form.fields else None, error.message)
        else:
            return done(request, outcome, back) if isinstance(outcome, str) else outcome
    if stale and isinstance(form, EditForm):
        context |= {"stale": True, "meanwhile": form.catch_up()}
    return show(request, template, form=form, back=back, **context)


def done(request: HttpRequest, message: str, url: str) -> HttpResponseRedirect:
    messages.success(request, message)
    return HttpResponseRedirect(url)


def warn(request: HttpRequest, warnings: Iterable[str]) -> None:
    for warning in warnings:
        messages.warning(request, warning)
