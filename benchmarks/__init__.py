"""Benchmarks beside peers. Run them all with `python -m benchmarks`, or one with `-m benchmarks.NAME`."""
