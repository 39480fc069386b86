"""The search for one recipe in a plant, as docs/benchmarks-plant.md describes it."""
