"""The sandbox's sellers: honest shopkeepers, and the attacks."""
