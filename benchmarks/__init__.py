"""csg beside its peers. Run `python -m benchmarks --help` from the top of the repository."""
