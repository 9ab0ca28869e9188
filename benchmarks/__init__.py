"""Run each with `./run python -m benchmarks.NAME`."""
