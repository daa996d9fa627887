"""What the board, the engine and the index say of a game, in a beginner's words."""
