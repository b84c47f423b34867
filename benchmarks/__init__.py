"""lifeplane beside its peers. Run `python -m benchmarks [ROW ...]`."""
