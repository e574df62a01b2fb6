from django.contrib import admin
from django.urls import include, path, re_path

from kavach_site import api, mcp

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("kavach_site.operations.urls")),
    path("", include("kernel.rails.urls")),
    re_path(r"^mcp/?$", mcp.endpoint),
    path("v1/", api.urls()),  # last, as it answers every other path under /v1/
]
