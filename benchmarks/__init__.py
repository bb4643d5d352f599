"""The benchmarks of `scripts/bench`. docs/speed.md has the method and the figures."""
