"""Adapters for the services that move money, behind the port in `kernel.orders.rails`."""
