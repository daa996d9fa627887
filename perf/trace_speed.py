"""CPU time to check a 30,000-token trace, and awkward texts at the size limit.

python perf/trace_speed.py
"""

import random
import time

import chess
from trace_planted import STYLES, random_line

from chesseval.core.messages import CHARS_PER_TOKEN
from chesseval.traces.check.text import MAX_TRACE, check_trace

FEN = "r1b2rk1/1p3pp1/p1n1pn1p/q7/3R4/2P1Q1B1/4B1PP/5RK1 w - - 0 22"
PROSE = (
    " The knight on f6 guards h7, so the rook on d4 has to come over first. Let me make sure that"
    " nothing hangs, because the queen is loose and the back rank is weak.\n\n"
)
AWKWARD = {
    "one endless line": "Kh1 Kh8 Kg1 Kg8 ",
    "one illegal line, repeated": "After 22. Rxf6 Qh1 23. Qxh6. ",
    "false checks": "22. Kh1+ Kh8+ 23. Kg1+ Kg8+ 24. Kh1# ",
    "lone moves": "Nf3, Qh5, Rxb7, ",
    "squares": "a1 b2 c3 d4 ",
    "phantoms": "The knight on a1. ",
    "lists of pawns": "pawns on a2, b2, c2, d2, ",
    "arrivals": "to e4 ",
    "dots": "1...",
    "stars": "*",
    "spaces": " ",
}


def calculation(size: int, prose: str) -> str:
    """Return lines of up to 8 random plies. Few are alike, which is the slow case."""
    rng, board, parts = random.Random(0), chess.Board(FEN), []
    while size > 0:
        line = random_line(board, rng.randint(1, 8), rng)
        parts.append(rng.choice(list(STYLES.values()))(board, line) + prose)
        size -= len(parts[-1])
    return "".join(parts)


def report(name: str, text: str, repeats: int = 1) -> None:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        check = check_trace(text, FEN)
        times.append(time.process_time() - began)
    moves = sum(len(line.steps) for line in check.lines) + check.unplaced + check.set_aside
    seconds = sorted(times)[repeats // 2]
    print(f"{name:<36}{len(text):>10,} characters {moves:>8,} moves {seconds:>7.2f} s")


if __name__ == "__main__":
    size = 30_000 * CHARS_PER_TOKEN
    report("30,000 tokens, lines among prose", calculation(size, PROSE), repeats=5)
    report("30,000 tokens, nothing but lines", calculation(size, "\n"), repeats=5)
    for name, unit in AWKWARD.items():
        report(name, unit * (MAX_TRACE // len(unit)))
