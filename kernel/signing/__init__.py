"""Keys, and the compact JWS tokens that they sign."""
