"""What a server can take: the benchmarks cycle, drain, ingest and scale."""
