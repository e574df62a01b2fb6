"""What the console's pages share."""
