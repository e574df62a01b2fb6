from django.contrib import admin
from django.urls import include, path, re_path

from kavach_site import api, mcp

# Here and not at start-up, so that commands do not pay for loading the console.
admin.autodiscover()

urlpatterns = [
    path("", include("kernel.api.audit")),
    path("v1/", api.urls()),  # it answers every other path under /v1/
    path("admin/", admin.site.urls),
    path("inbox/", include("approvals.urls")),
    path("", include("kavach_site.operations.urls")),
    path("", include("kernel.rails.urls")),
    path("", include("agents.floor.urls")),
    re_path(r"^mcp/?$", mcp.endpoint),
]
