"""RazorpayX as a payout method, on the keys and the client of `kernel.rails.razorpay`."""
