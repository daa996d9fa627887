"""The built-in suites. Each package is an ordinary plugin, listed among the entry points."""
