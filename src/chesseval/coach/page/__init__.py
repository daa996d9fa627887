"""The page of ``chesseval coach serve``: a game, and a chat with the coach beside it."""
