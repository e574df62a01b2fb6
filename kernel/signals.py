from django.dispatch import Signal

# Sent with `order` after a commit that changed it. It only says "look now": a receiver may fail
# or never run, and must be able to catch up from the database.
order_changed = Signal()
