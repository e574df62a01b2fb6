"""The money path: from a submitted cart to a payment, a refusal or a person's answer."""
