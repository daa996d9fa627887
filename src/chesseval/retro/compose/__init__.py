"""Compose new tasks: last moves, long forced endings and proof games."""
