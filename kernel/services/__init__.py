"""Everything that changes the kernel's records, but for orders, which `kernel.orders` keeps.

A service checks the actor's role, takes its locks and writes its audit event, whichever door
called it.
"""
