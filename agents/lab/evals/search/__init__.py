"""A seeded search for sequences of moves that spend money as nobody meant it to be spent."""
