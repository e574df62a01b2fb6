"""Razorpay as a payment rail, in test mode."""
