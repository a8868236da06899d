"""Made-up symbols, pages and scan damage, with their truth: for the demo, the tests and the benchmarks."""
