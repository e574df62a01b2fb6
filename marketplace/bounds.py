# Amounts are integer minor units, below 2^53 so that every JSON reader gets them exactly.
MAX_AMOUNT = 2**53 - 1
MAX_QUANTITY = 1_000_000
MAX_STOCK = 10**9
