"""The staff console: its look, its content security policy and who gets in."""

from datetime import timedelta
from typing import Any

from kavach_site.settings.env import env

_ICON = "/static/console/icon.svg"
_TEAL = {
    "50": "#f0fdfa",
    "100": "#ccfbf1",
    "200": "#99f6e4",
    "300": "#5eead4",
    "400": "#2dd4bf",
    "500": "#14b8a6",
    "600": "#0f766e",  # a shade darker than usual from here on, so white text stays legible
    "700": "#0e6b64",
    "800": "#115e59",
    "900": "#134e4a",
    "950": "#042f2e",
}

UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Kavach",
    "SITE_HEADER": "Kavach",
    "SITE_URL": None,
    "SITE_ICON": _ICON,
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": _ICON}],
    "SHOW_HISTORY": False,
    "COLORS": {"primary": _TEAL},
    "STYLES": ["/static/console/console.css"],
    "SCRIPTS": ["/static/console/console.js"],
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'", "'unsafe-eval'"],  # Unfold's Alpine.js evaluates attributes
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

LOGIN_URL = LOGOUT_REDIRECT_URL = "/admin/login/"
LOGIN_REDIRECT_URL = "/admin/"
KAVACH_REQUIRE_MFA = env.KAVACH_REQUIRE_MFA
KAVACH_OIDC_ISSUER = env.KAVACH_OIDC_ISSUER
KAVACH_OIDC_CLIENT_ID = env.KAVACH_OIDC_CLIENT_ID
KAVACH_OIDC_CLIENT_SECRET = env.KAVACH_OIDC_CLIENT_SECRET
KAVACH_OIDC_GROUPS = env.KAVACH_OIDC_GROUPS
KAVACH_OIDC_GROUPS_CLAIM = env.KAVACH_OIDC_GROUPS_CLAIM
KAVACH_OIDC_SCOPES = " ".join(dict.fromkeys(["openid", *env.KAVACH_OIDC_SCOPES]))
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "kavach_site.signin.backends.PasswordAndCode"
    if KAVACH_REQUIRE_MFA
    else "django.contrib.auth.backends.ModelBackend",
    *(["kavach_site.signin.backends.Provider"] if KAVACH_OIDC_ISSUER else []),
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False  # or retrying would prolong the pause
AXES_LOCKOUT_TEMPLATE = "console/locked_out.html"
AXES_ENABLE_ADMIN = False
