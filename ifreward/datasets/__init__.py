"""Benchmarks and tables on disk: one module per outside format."""
