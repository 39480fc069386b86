from benchmarks.mixture import subsets

subsets.BENCHMARK.command(subsets.__doc__)()
