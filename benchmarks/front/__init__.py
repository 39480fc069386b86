"""The search for a front of trade-offs."""
