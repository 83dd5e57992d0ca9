"""Benchmarks. `./dev bench` runs them, on the system tests' rig."""
