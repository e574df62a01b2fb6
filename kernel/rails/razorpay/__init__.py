"""Razorpay Checkout as a payment rail, in test mode."""
