from django.dispatch import Signal

# Sent with `order` after a commit that changed it. It only says "look now": a receiver may fail
# or never run, and must be able to catch up from the database.
order_changed = Signal()

# Sent with `seller`, `actor`, `before` and `after` inside the transaction that changes a payee,
# so that the alert commits with it. A receiver may only write rows.
payee_changed = Signal()

# Sent with `address` inside the transaction that erases it, for whoever keeps a copy of its words.
address_erased = Signal()
