"""Files for the company's books: the month's purchases and refunds, and wallets' statements."""
