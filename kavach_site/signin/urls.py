from django.urls import path

from kavach_site.signin import codes, provider

app_name = "signin"
urlpatterns = [
    path("code/", codes.sign_in, name="code"),
    path("provider/", provider.leave, name="provider"),
    path("callback/", provider.come_back, name="callback"),
]
