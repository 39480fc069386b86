"""What a judge's remarks save, as docs/benchmarks-remarks.md describes it."""
