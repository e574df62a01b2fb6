"""The sign-in page. Nobody who owes a code is signed in yet, so no other door has to ask."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.views import LoginView
from django.http import HttpResponse
from unfold.forms import AuthenticationForm

from kavach_site.signin.codes import ask_for_code
from kernel.services.people import may_sign_in
from kernel.services.second_factors import has_second_factor

NO_ROLE = "You hold no role in Kavach; ask an owner to give you one."


class SignInForm(AuthenticationForm):
    def confirm_login_allowed(self, user: Any) -> None:
        if not may_sign_in(user):
            raise forms.ValidationError(NO_ROLE)


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "signin/password.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            title="Log in",
            app_path=self.request.get_full_path(),
            has_provider=bool(settings.KAVACH_OIDC_ISSUER),
            **context,
        )

    def form_valid(self, form: Any) -> HttpResponse:
        user = form.get_user()
        if settings.KAVACH_REQUIRE_MFA or has_second_factor(user):
            return ask_for_code(self.request, user, then=self.get_success_url())
        return super().form_valid(form)
