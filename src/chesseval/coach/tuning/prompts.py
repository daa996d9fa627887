"""What a tuned model is asked. An adapter knows only this wording: changing it spoils them all."""

import chess

from chesseval import Form, Hint, Request

SYSTEM = "Reply with the next chess move."
"""Short, because training pays for each of its tokens in every pair."""
MAX_TOKENS = 16


def move_request(board: chess.Board) -> Request:
    """Return what asks a model that was tuned on positions for its move, which it gives in SAN."""
    return request_of(board.fen(), board.fen())


def request_of(prompt: str, fen: str) -> Request:
    hint = Hint(fen=fen, form=Form.MOVE)
    return Request.of(prompt, system=SYSTEM, max_tokens=MAX_TOKENS, hint=hint)


def turns(prompt: str) -> list[dict[str, str]]:
    return [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
