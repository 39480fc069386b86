"""The Python client of choicebo."""
