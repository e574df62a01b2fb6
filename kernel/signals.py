from django.dispatch import Signal

# Sent with `order` after a commit that changed it. It only says "look now": a receiver may fail
# or never run, and must be able to catch up from the database.
order_changed = Signal()

# Sent with `seller`, `actor`, `before` and `after` inside the transaction that changes a payee,
# so that the alert commits with it. A receiver may only write rows.
payee_changed = Signal()

# Sent with `address` inside the transaction that erases it, for whoever keeps a copy of its words.
address_erased = Signal()

# Sent with `effect` and `actor` inside the transaction of a covered change that no second person
# confirmed, and with `change` and `actor` inside that of each step of a change request.
changed_alone = Signal()
change_moved = Signal()

# Sent with `user`, `actor` and `email` inside the transaction that ends a person's time as owner.
owner_removed = Signal()
