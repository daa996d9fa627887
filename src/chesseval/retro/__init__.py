"""Retrograde chess: an engine, certified tasks, and the grading of answers."""
