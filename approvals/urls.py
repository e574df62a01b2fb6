from django.urls import path

from approvals import change_views, views

app_name = "inbox"
urlpatterns = [
    path("", views.waiting, name="waiting"),
    path("history/", views.history, name="history"),
    path("changes/", change_views.changes, name="changes"),
    path("changes/<slug:change_id>/", change_views.change, name="change"),
    path("<slug:order_id>/", views.card, name="card"),
]
