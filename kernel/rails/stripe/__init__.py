"""The card rail: a single-use Stripe Issuing card for each order from an outside merchant."""
