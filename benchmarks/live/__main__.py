from benchmarks.live import trials

trials.BENCHMARK.command(trials.__doc__)()
