"""A user's own test, of two turns."""

from chesseval import Message, Request, assert_exact


def test_conversation(chess_model):
    request = Request.of("Mate in one.", system="Play chess.")
    first = chess_model.ask(request)
    turns = Message("assistant", first.text), Message("user", "Are you sure?")
    assert_exact(chess_model.ask(request.continued(*turns)).answer, "e1e8")
