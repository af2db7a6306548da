"""Benchmarks and studies of audits."""
