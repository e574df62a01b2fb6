"""What is signed or hashed: tokens, events, the Merkle tree and its notes."""
