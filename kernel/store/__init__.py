"""How the kernel talks to the database: locks, triggers and the fixed SQL of the money path."""
