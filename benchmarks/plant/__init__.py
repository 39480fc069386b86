"""The search for one recipe where parts scatter and days differ."""
