from django.contrib import admin
from django.urls import include, path, re_path

from kavach_site import mcp
from kavach_site.api import root
from kavach_site.pages import floor, payment, supplier, ucp

# Here and not at start-up, so that commands do not pay for loading the console.
admin.autodiscover()

urlpatterns = [
    path("", include("kavach_site.api.audit")),
    path("v1/", root.urls()),  # it answers every other path under /v1/
    path("admin/", admin.site.urls),
    path("sign-in/", include("kavach_site.signin.urls")),
    path("", include("kavach_site.oauth.urls")),
    path("inbox/", include("approvals.urls")),
    path("", include("kavach_site.operations.urls")),
    path("pay/<slug:token>", payment.payment_page, name="pay"),
    path("supplier/<slug:token>/", supplier.supplier_page, name="supplier"),
    path("ucp/<slug:version>.json", ucp.profile, name="ucp-profile"),
    path("demo/pay", floor.pay, name="floor"),
    re_path(r"^mcp/?$", mcp.endpoint),
]
