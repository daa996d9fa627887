"""Measure what language models understand of chess."""
