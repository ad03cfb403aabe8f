"""The speed benchmark: `python -m benchmarks.speed DATA_DIR --work DIR`. It needs Linux, two cores and wrk."""
