from django.urls import path

from approvals import views

app_name = "inbox"
urlpatterns = [
    path("", views.waiting, name="waiting"),
    path("history/", views.history, name="history"),
    path("<slug:order_id>/", views.card, name="card"),
]
