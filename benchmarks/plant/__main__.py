from benchmarks.plant import honesty

honesty.BENCHMARK.command(honesty.__doc__)()
