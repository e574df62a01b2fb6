"""How a seller is reached: a price list that Kavach hosts, or the seller's own service."""
