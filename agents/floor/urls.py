from django.urls import path

from agents.floor import views

urlpatterns = [path("demo/pay", views.pay, name="floor")]
