"""``chesseval run NAME`` collects ``test_NAME`` here, for a suite that has no module of its own."""
