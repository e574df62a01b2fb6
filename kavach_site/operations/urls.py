from django.http import HttpResponse
from django.urls import path

urlpatterns = [
    # Browsers ask for it on any page that names no icon.
    path("favicon.ico", lambda request: HttpResponse(status=204)),
]
