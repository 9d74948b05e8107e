"""The benchmark's problems, one module per source."""
