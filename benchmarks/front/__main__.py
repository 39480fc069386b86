from benchmarks.front import regret

regret.BENCHMARK.command(regret.__doc__)()
