from benchmarks.remarks import saving

saving.BENCHMARK.command(saving.__doc__)()
