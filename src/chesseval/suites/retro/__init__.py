"""Retrograde analysis: RetroChessBench, and generated tasks with certificates."""
