"""Spare a benchmark the garbage collector's sweeps over its thousands of pytest items."""

import gc

import pytest

YOUNG_OBJECTS = 50_000
"""The calls in flight hold more than Python's own 700, and would be swept again and again."""


def relax_collector(config: pytest.Config) -> None:
    before = gc.get_threshold()
    gc.set_threshold(max(YOUNG_OBJECTS, before[0]) if before[0] else 0, *before[1:])
    config.add_cleanup(lambda: gc.set_threshold(*before))
