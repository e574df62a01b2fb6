from django.urls import path

from kernel.rails.razorpay.page import payment_page

urlpatterns = [path("pay/<slug:token>", payment_page, name="pay")]
