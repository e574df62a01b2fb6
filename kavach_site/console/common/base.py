"""Admins whose access goes by role, and whose changes go through services.

@admin.register(Wallet)
class WalletAdmin(RecordAdmin):
    list_display = fields = ["id", "currency"]

    @record_page("Add funds", Role.OWNER, icon="add_card")
    def fund(self, request, wallet):
        def submit(data):
            wallet_fund(actor=actor_of(request), wallet_id=wallet.id, amount=data["amount"])
            return "The funds were added."

        return self.form_page(request, wallet, submit, FundForm(posted(request)))
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, ClassVar, TypeVar

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.utils import display_for_value, label_for_field, lookup_field, unquote
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern, path, reverse
from unfold.admin import ModelAdmin
from unfold.paginator import InfinitePaginator
from unfold.views import ChangeList

from kavach_site.console.common import display
from kavach_site.console.common.filters import realm_filter
from kavach_site.console.common.pages import Submit, form_page, show
from kavach_site.console.common.roles import holds, require
from kernel.access import READERS, Role
from kernel.text import is_storable

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


@dataclass(frozen=True)
class Page:
    """A page of an admin, and the button that leads to it."""

    name: str
    label: str
    roles: tuple[Role, ...]
    icon: str
    of_record: bool
    when: Callable[[Any], object]
    danger: bool


def record_page(
    label: str,
    *roles: Role,
    icon: str = "",
    when: Callable[[Any], object] = lambda record: True,
    danger: bool = False,
) -> Callable[[View], View]:
    """Serve `method(request, record)` at `<id>/<method>/`. `when` hides only the button."""
    return _mark(label, roles, icon, True, when, danger)


def list_page(label: str, *roles: Role, icon: str = "") -> Callable[[View], View]:
    """Serve `method(request)` at `<method>/`. Its button, if labelled, passes the filters on."""
    return _mark(label, roles, icon, False, lambda record: True, False)


def _mark(*options: Any) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        vars(view)["page"] = Page(view.__name__, *options)
        return view

    return decorate


class RecordList(ChangeList):
    def url_for_result(self, result: Model) -> str:
        return display.url_of(result)

    def narrowed_by(self) -> list[tuple[str, str, str]]:
        """Each filter in use, its value, and the address of the list without it."""
        return [
            (str(spec.title), value, self.get_query_string({str(spec.parameter_name): None}))
            for spec in self.filter_specs
            if isinstance(spec, admin.SimpleListFilter) and (value := spec.value())
        ]


class RecordAdmin(ModelAdmin):
    """Rows that no form can save: a list that never counts, and a page that shows `fields`.

    Roles decide who sees them, never Django's permissions.
    """

    actions = None
    list_filter_submit = True
    list_per_page = 50
    ordering = ["-pk"]
    paginator = InfinitePaginator
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    sortable_by = ()
    change_list_template = "console/list.html"

    view_roles: Sequence[Role] = READERS
    record_template = "console/record.html"
    # What a record's page shows, written as `list_display` is.
    fields: ClassVar[Any] = None
    # A sentence above the list that says what these records are.
    about = ""
    # Where a record says that it is of the sandbox, such as "wallet__sandbox".
    sandbox_field = ""

    def record_context(self, request: HttpRequest, record: Any) -> dict[str, Any]:
        """Whatever `record_template` needs besides `original` and `facts`."""
        return {}

    def related(self, record: Any) -> dict[str, str]:
        """The lists that bear on this record, by label."""
        return {}

    def filtered(self, request: HttpRequest) -> QuerySet[Any]:
        """Every row that the list would show under this request's search and filters."""
        try:
            rows: QuerySet[Any] = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            raise BadRequest("The list has no such filter or page.") from None
        return rows

    def show(
        self, request: HttpRequest, record: Model | None, template: str, **context: Any
    ) -> HttpResponse:
        return show(request, template, **self._context(request, record) | context)

    def form_page(
        self,
        request: HttpRequest,
        record: Model | None,
        submit: Submit,
        form: forms.Form | None = None,
        **context: Any,
    ) -> HttpResponseBase:
        """`pages.form_page`, titled as its button is and leading back to the record or list."""
        return form_page(request, submit, form, **self._context(request, record) | context)

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return holds(request, *self.view_roles)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    has_module_permission = has_view_permission
    has_add_permission = has_delete_permission = has_change_permission

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> Any:
        require(request, *self.view_roles)
        if request.method == "POST":
            raise PermissionDenied("These records cannot be edited.")
        _check_query(request)
        context = {"title": "", "buttons": self._buttons(request, None), **(extra_context or {})}
        return super().changelist_view(request, context)

    def change_view(
        self,
        request: HttpRequest,
        object_id: str,
        form_url: str = "",
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        require(request, *self.view_roles)
        if request.method == "POST":
            raise PermissionDenied("These records cannot be edited.")
        record = self._record(request, object_id)
        context = {
            "facts": [self._fact(record, name) for name in self.fields or self.list_display],
            "buttons": self._buttons(request, record),
            "related": self.related(record),
            **self.record_context(request, record),
        }
        return self.show(request, record, self.record_template, **context)

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(
                f"<str:object_id>/{page.name}/" if page.of_record else f"{page.name}/",
                self.admin_site.admin_view(partial(self._serve, page)),
                name=self._url_name(page.name),
            )
            for page in self.pages
        ]
        # A record's history is in the audit log, and Django's own is always empty.
        unused = {None, self._url_name("history"), *(each.name for each in own)}
        return own + [each for each in super().get_urls() if each.name not in unused]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return RecordList

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        first, *rest = self.list_display  # the label comes early, so it is never scrolled away
        return [first, "realm", *rest] if self.sandbox_field else [first, *rest]

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        realm = [realm_filter(self.sandbox_field)] if self.sandbox_field else []
        return [*realm, *self.list_filter]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the declared filters. Django would allow any column, a key's hash included."""
        declared = (getattr(each, "parameter_name", None) for each in self.list_filter)
        return lookup in {"realm", *declared}

    @admin.display(description="")
    def realm(self, record: Model) -> str:
        return display.SANDBOX if self._in_sandbox(record) else display.NOTHING

    @cached_property
    def pages(self) -> list[Page]:
        members = (member for base in type(self).__mro__ for member in vars(base).values())
        marks = (getattr(member, "page", None) for member in members)
        return [mark for mark in marks if isinstance(mark, Page)]

    def _serve(self, page: Page, request: HttpRequest, object_id: str = "") -> Any:
        require(request, *page.roles)
        _check_query(request)
        vars(request)["kavach_page"] = page
        view = getattr(self, page.name)
        return view(request, self._record(request, object_id)) if page.of_record else view(request)

    def _record(self, request: HttpRequest, object_id: str) -> Any:
        # Django's own links write the `_` in an id as `_5F`.
        for pk in (object_id, unquote(object_id)):
            if is_storable(pk) and (record := self.get_object(request, pk)):
                return record
        raise Http404(f"There is no such {self.opts.verbose_name}.")

    def _context(self, request: HttpRequest, record: Model | None) -> dict[str, Any]:
        page = vars(request).get("kavach_page")
        return {
            "opts": self.opts,
            "original": record,
            "sandbox": record is not None and self._in_sandbox(record),
            "back": display.url_of(record) if record else display.list_url(self.model),
            "title": page.label if page else "",
            "danger": page is not None and page.danger,
        }

    def _buttons(self, request: HttpRequest, record: Model | None) -> list[tuple[Page, str]]:
        args, query = ([record.pk], None) if record else ([], request.GET)
        return [
            (page, reverse(f"admin:{self._url_name(page.name)}", args=args, query=query))
            for page in self.pages
            if page.label and page.of_record == bool(record)
            if holds(request, *page.roles) and page.when(record)
        ]

    def _fact(self, record: Model, name: Any) -> tuple[str, str]:
        value = lookup_field(name, record, self)[2]
        if isinstance(value, bool):
            value = "Yes" if value else "No"
        return str(label_for_field(name, self.model, self)), display_for_value(value, "-")

    def _in_sandbox(self, record: Model) -> bool:
        field = self.sandbox_field.replace("__", ".")
        return bool(field and attrgetter(field)(record))

    def _url_name(self, name: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{name}"


def _check_query(request: HttpRequest) -> None:
    if not all(is_storable(value) for _, values in request.GET.lists() for value in values):
        raise BadRequest("The address holds a NUL character.")
