"""The ``chesseval`` command."""
