"""Mixtures of which only a few ingredients may be used."""
