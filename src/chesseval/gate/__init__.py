"""The regression gate: baselines in syrupy's files, and the tests of a run against them."""
