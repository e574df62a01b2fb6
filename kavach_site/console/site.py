from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseRedirect
from django.urls import path, reverse
from unfold.sites import UnfoldAdminSite

from kavach_site.console import (
    absence,
    attention,
    chat_apps,
    closing,
    controls,
    dashboard,
    navigation,
    views,
)
from kavach_site.console.common.roles import holds
from kavach_site.signin import codes
from kavach_site.signin.password import SignIn
from kernel.access import READERS, Role
from kernel.services.people import may_sign_in

# Django's and Unfold's pages that the console has no use for.
_UNUSED = frozenset({"app_list", "autocomplete", "password_change_done", "search", "view_on_site"})


class ConsoleSite(UnfoldAdminSite):
    def has_permission(self, request: HttpRequest) -> bool:
        user = request.user
        return holds(request, *Role) or (isinstance(user, User) and may_sign_in(user))

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        if not holds(request, *Role):
            return HttpResponseRedirect(reverse("admin:apps"))
        if not holds(request, *READERS):
            return HttpResponseRedirect(navigation.INBOX)
        return dashboard.dashboard(request)

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        signed_in = request.method == "GET" and self.has_permission(request)
        page = SignIn.as_view(
            extra_context=self.each_context(request), redirect_authenticated_user=signed_in
        )
        return page(request)

    def password_change(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> Any:
        return views.password(request)

    def logout(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        response = super().logout(request, extra_context)
        if not request.user.is_authenticated:
            messages.info(request, "You have signed out.")
        return response

    def get_urls(self) -> list[Any]:
        own = [
            path("apps/", self.admin_view(chat_apps.apps), name="apps"),
            path("connect/", self.admin_view(chat_apps.connect), name="connect"),
            path("attention/", self.admin_view(attention.attention), name="attention"),
            path("attention/<kind>/<key>/<action>/", self.admin_view(attention.act), name="act"),
            path("away/", self.admin_view(absence.own_absence), name="away"),
            path("controls/", self.admin_view(controls.controls_page), name="controls"),
            path("codes/", self.admin_view(codes.account), name="codes"),
            path("export/", self.admin_view(closing.export_page), name="export"),
            path("freeze/", self.admin_view(views.freeze), {"frozen": True}, name="freeze"),
            path("unfreeze/", self.admin_view(views.freeze), {"frozen": False}, name="unfreeze"),
            path("token/", self.admin_view(views.token), name="token"),
        ]
        return own + [url for url in super().get_urls() if getattr(url, "name", "") not in _UNUSED]

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        return navigation.sidebar(request, self._registry)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []  # the sidebar goes by task, not by Django app

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if self.has_permission(request):
            context["account_links"] = navigation.account_links(request)
            context["alarms"] = attention.alarms(request)
        return context
