"""The blind test of a recipe against the reference. It uses no model: see `docs/method.md`."""
