"""The product's settings, with a baseline added."""
