from django.contrib import admin
from django.urls import include, path

from kavach_site import api

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("kavach_site.operations.urls")),
    path("", include("kernel.rails.urls")),
    path("v1/", api.urls()),  # last, as it answers every other path under /v1/
]
