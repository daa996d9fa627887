"""Spell out a written move."""

import re

import chess

from chesseval.coach.facts.naming import written_moves

_ASKS = re.compile(r"\b(?:mean|means|meaning|stand for|stands for|read)\b", re.I)
_SIGNS = {"+": ", with check (+)", "#": ", with checkmate (#)"}
_CASTLING = {"O-O": "castling on the king's side", "O-O-O": "castling on the queen's side"}


def meaning_asked(question: str) -> str:
    """Answer "What does Nxe5 mean?", or return nothing for another question."""
    for word in written_moves(question)[:1] if _ASKS.search(question) else ():
        bare, sign = word.rstrip("+#"), _SIGNS.get(word[-1], "")
        if castling := _CASTLING.get(bare.upper().replace("0", "O")):
            return f"{word} means {castling}{sign}."
        if found := chess.SAN_REGEX.match(bare):
            letter, file, rank, target, promotion = found.groups()
            piece = f"{_name(letter)} ({letter})" if letter else "pawn"
            origin = (
                f"{file}-file" if file and not rank else f"{file}{rank}" if file else f"rank {rank}"
            )
            origin = f" from {'the ' * (not rank)}{origin}" if file or rank else ""
            verb = "captures (x) on" if "x" in bare else "moves to"
            becomes = f" and becomes a {_name(promotion[-1])}" if promotion else ""
            return f"{word} means that a {piece}{origin} {verb} {target}{becomes}{sign}."
    return ""


def _name(letter: str) -> str:
    return chess.piece_name(chess.PIECE_SYMBOLS.index(letter.lower()))
