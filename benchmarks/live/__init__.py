"""A search on a line whose trial parts go to customers."""
