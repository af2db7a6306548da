"""The benchmarks. bench/run runs them, and writes their rows into the docs."""
