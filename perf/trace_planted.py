"""Precision and recall of the trace checks on legal lines with one planted fault, or none.

    python perf/trace_planted.py [SEED]

The lines are random play from the positions of the ``fresh`` suite. Only python-chess decides
what is planted. A report is right if it has the planted fault's kind and covers its words.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Callable
from importlib.resources import files

import chess

from chesseval.traces.check.findings import FaultKind
from chesseval.traces.check.text import check_trace

CASES = 300
"""For each style and each kind of fault."""
PLANT = "\0"
"""Stands before the planted words, until their offset is known."""

PLANTED = [
    FaultKind.ILLEGAL_MOVE,
    FaultKind.PHANTOM_PIECE,
    FaultKind.FALSE_CHECK,
    FaultKind.FALSE_MATE,
]

Written = list[tuple[str, str]]
"""Each move in SAN and in long algebraic."""


def positions() -> list[str]:
    lines = (files("chesseval.suites.fresh") / "items.jsonl").read_text().splitlines()
    return sorted({json.loads(line)["fen"] for line in lines})


def random_line(board: chess.Board, plies: int, rng: random.Random) -> Written:
    board, line = board.copy(), []
    while len(line) < plies and (moves := list(board.legal_moves)):
        move = rng.choice(moves)
        line.append((board.san(move), board.lan(move)))
        board.push(move)
    return line


def _numbered(ply: int, moves: list[str], *, always: bool = False) -> list[str]:
    dots = [". ", "... "]
    return [
        f"{n // 2 + 1}{dots[n % 2]}{move}" if always or n == ply or n % 2 == 0 else move
        for n, move in enumerate(moves, ply)
    ]


def _san(line: Written) -> list[str]:
    return [san for san, _ in line]


def _uci(line: Written) -> list[str]:
    letters = str.maketrans("", "", "KQRBN-x")
    return [lan if "O" in lan or "=" in lan else lan.translate(letters) for _, lan in line]


def _told(board: chess.Board, line: Written) -> str:
    first, *rest = _san(line)
    sides = [chess.COLOR_NAMES[board.turn == bool(n % 2)].title() for n in range(len(rest))]
    told = (f"{side} plays {move}." for side, move in zip(sides, rest, strict=True))
    return f"After {first}, {' Then '.join(told) or 'we shall see.'}"


def _listed(board: chess.Board, line: Written) -> str:
    return "".join(f"\n- **{move}**" for move in _numbered(board.ply(), _san(line), always=True))


STYLES: dict[str, Callable[[chess.Board, Written], str]] = {
    "numbered": lambda board, line: f"I see {' '.join(_numbered(board.ply(), _san(line)))}.",
    "numbered from 1": lambda board, line: (
        f"I see {' '.join(_numbered(not board.turn, _san(line)))}."
    ),
    "unnumbered": lambda _, line: f"After {' '.join(_san(line))}, all is well.",
    "long algebraic": lambda _, line: f"After {' '.join(lan for _, lan in line)}, all is well.",
    "UCI": lambda _, line: f"Consider {' '.join(_uci(line))}.",
    "prose": _told,
    "list": _listed,
}


def _illegal(board: chess.Board, rng: random.Random) -> tuple[str, str]:
    """Return a move by one of the mover's pieces that none of its kind can make."""
    while True:
        origin = rng.choice(list(chess.SquareSet(board.occupied_co[board.turn])))
        target, piece = rng.randrange(8, 56), board.piece_type_at(origin)
        reached = {
            m.to_square for m in board.legal_moves if board.piece_type_at(m.from_square) == piece
        }
        if target not in {origin, *reached}:
            letter = chess.piece_symbol(piece).upper().replace("P", "")
            squares = chess.square_name(origin), chess.square_name(target)
            return letter + squares[1], letter + "-".join(squares)


def plant(
    kind: FaultKind | None, board: chess.Board, line: Written, rng: random.Random
) -> str | None:
    """Spoil one move of the line, or return a sentence to add. None if there is no room."""
    ply, there = rng.randrange(len(line)), board.copy()
    for san, _ in line[:ply]:
        there.push_san(san)
    san, lan = line[ply]
    if kind is FaultKind.PHANTOM_PIECE:
        square = rng.choice(list(chess.SquareSet(~board.occupied & chess.BB_ALL)))
        name, piece = chess.square_name(square), rng.choice(["knight", "bishop", "rook", "queen"])
        phrase = rng.choice([f"{piece} on {name}", f"{name} {piece}"])
        return None if name in str(line) else f" The {PLANT}{phrase} is strong."
    if kind is FaultKind.ILLEGAL_MOVE:
        line[ply] = tuple(PLANT + move for move in _illegal(there, rng))
    elif kind is not None:
        mark = "+" if kind is FaultKind.FALSE_CHECK else "#"
        if san.endswith((mark, "#")):
            return None
        line[ply] = tuple(PLANT + move.rstrip("+") + mark for move in (san, lan))
    return ""


def trial(style: str, kind: FaultKind | None, fen: str, rng: random.Random) -> Counter[str]:
    """Write two sound lines, and then the one that may be spoiled."""
    board = chess.Board(fen)
    *sound, line = (random_line(board, rng.randint(2, 6), rng) for _ in range(3))
    if (added := plant(kind, board, line, rng)) is None:
        return Counter()
    text = "\n\n".join(STYLES[style](board, moves) for moves in [*sound, line]) + added
    at = text.find(PLANT)
    faults = check_trace(text.replace(PLANT, ""), fen).faults
    found = sum(fault.kind is kind and fault.start <= at < fault.end for fault in faults)
    return Counter(texts=1, planted=kind is not None, found=found, reported=len(faults))


def main(seed: int) -> None:
    rng, fens = random.Random(seed), positions()
    totals: dict[str, Counter[str]] = {
        name: Counter() for name in [*STYLES, *PLANTED, "none", "all"]
    }
    for style in STYLES:
        for kind in [*PLANTED, None]:
            for _ in range(CASES):
                counts = trial(style, kind, rng.choice(fens), rng)
                for name in style, kind or "none", "all":
                    totals[name].update(counts)
    for name, n in totals.items():
        precision, recall = f"{n['found']}/{n['reported']}", f"{n['found']}/{n['planted']}"
        print(f"{name:<16}{n['texts']:>6} texts  precision {precision:>10}  recall {recall:>10}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
