from django.http import HttpResponse
from django.urls import path
from django.views.generic import RedirectView

from kavach_site.operations import views

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("health", views.health, name="health"),
    path("metrics", views.metrics, name="metrics"),
    # Browsers ask for it on any page that names no icon.
    path("favicon.ico", lambda request: HttpResponse(status=204)),
]
