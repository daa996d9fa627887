"""The benchmarks' test modules, which the wheel holds here and a checkout at its top."""

from pathlib import Path

if not any(Path(__file__).parent.glob("test_*.py")):
    __path__.append(str(Path(__file__).parents[3] / "benchmarks"))
