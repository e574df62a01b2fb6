"""Payouts by ISO 20022 files, which an operator carries to the bank and back."""
