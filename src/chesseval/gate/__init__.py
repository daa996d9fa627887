"""The regression gate: record a run's outcomes as baselines, and hold later runs to them."""
