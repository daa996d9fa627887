"""Spell out a written move."""

import re

import chess

from chesseval.coach.facts.naming import written_moves

_ASKS = re.compile(r"\b(?:mean|means|meaning|stand for|stands for|read)\b", re.I)
_SIGNS = {"+": ", with check (+)", "#": ", with checkmate (#)"}
_CASTLING = {"O-O": "castling on the king's side", "O-O-O": "castling on the queen's side"}


def meaning_asked(question: str) -> str:
    """Answer "What does Nxe5 mean?", or return nothing for another question."""
    words = written_moves(question) if _ASKS.search(question) else []
    return _meaning(words[0]) if words else ""


def _meaning(word: str) -> str:
    bare, sign = word.rstrip("+#"), _SIGNS.get(word[-1], "")
    if castling := _CASTLING.get(bare.upper().replace("0", "O")):
        return f"{word} means {castling}{sign}."
    found = chess.SAN_REGEX.match(bare)
    if not found:
        return ""
    letter, file, rank, target, promotion = found.groups()
    piece = f"{_name(letter)} ({letter})" if letter else "pawn"
    verb = "captures (x) on" if "x" in bare else "moves to"
    becomes = f" and becomes a {_name(promotion[-1])}" if promotion else ""
    return f"{word} means that a {piece}{_origin(file, rank)} {verb} {target}{becomes}{sign}."


def _origin(file: str | None, rank: str | None) -> str:
    if file and rank:
        return f" from {file}{rank}"
    if file:
        return f" from the {file}-file"
    return f" from rank {rank}" if rank else ""


def _name(letter: str) -> str:
    return chess.piece_name(chess.PIECE_SYMBOLS.index(letter.lower()))
