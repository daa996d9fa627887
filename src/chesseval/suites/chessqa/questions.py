"""The published questions, and their prompts exactly as the paper sent them."""

from collections.abc import Iterator
from typing import Any

import chess

from chesseval.board.facts import piece_name
from chesseval.core.attempt import Item
from chesseval.core.datasets import DataSet
from chesseval.core.files import read_json_lines
from chesseval.core.messages import Form

COMMIT = "ec7329d78349f885b1c4e1e7010ee81391c187b4"
DATA = DataSet(
    "chessqa",
    f"https://raw.githubusercontent.com/CSSLab/chessqa-benchmark/{COMMIT}/benchmark",
    {
        "motifs.jsonl": "22d70b7f6a5b63b3e1f8494a1e5588e63859660c71b436690260000940e04815",
        "position_judgement.jsonl": (
            "06dde0bdc4e8fee4fa9cd031850abaef40bfaa15089b3042fe2bd1c9b0adacb4"
        ),
        "semantic.jsonl": "7ff961595c0e6b65bd47201ceaba953fd917ad779f83e024de586faa57e5e305",
        "short_tactics.jsonl": "fdcbad931a81e1edffaa8ca6814d4da0494dec3b397fea6d06487bad6e3161d7",
        "structural.jsonl": "b7cbe3b07f37595d52d9094f592520d4de270d6d974885eb2a5d3526209213a9",
    },
)
_FORMS = {  # By the beginning of the task type.
    "motifs_battery": Form.BATTERIES,
    "motifs_fork": Form.FORKS,
    "motifs_pin": Form.LINES,
    "motifs_skewer": Form.LINES,
    "motifs_discovered_check": Form.MOVES,
    "motifs_double_check": Form.MOVES,
    "position_judgement": Form.CHOICE,
    "semantic": Form.CHOICE,
    "short_tactics": Form.MOVE,
    "structural_piece_arrangement": Form.ARRANGEMENT,
    "structural_legal_move": Form.MOVES,
    "structural_check_in_1": Form.MOVES,
    "structural_check_detection": Form.PIECES,
    "structural_state_tracking": Form.FEN,
    "structural": Form.SQUARES,
}
_IN_THE_PROMPT = ("options", "correct_text")


def load(*, context: bool = False, example: int = 1) -> Iterator[Item]:
    """Yield the 3,500 questions. The arguments choose among the paper's variants of a prompt."""
    for path in DATA.paths():
        for _, row in read_json_lines(path):
            yield _item(row, context, example)


def _item(row: dict[str, Any], context: bool, example: int) -> Item:
    fen, _, moves = (part.strip() for part in row["input"].partition("|"))
    prompt = row["question"].replace(
        "FORMAT_EXAMPLE_PLACEHOLDER", row["format_examples"][example - 1]
    )
    task_type, metadata = row["task_type"], row["metadata"]
    options = metadata.get("options", ())
    data = {
        "multi": row["answer_type"] == "multi",
        "moves": moves.split(),
        "square": metadata.get("target_square"),
    }
    return Item(
        id=row["task_id"],
        prompt=prompt.replace("CONTEXT_PLACEHOLDER", _context(fen) if context else ""),
        expected=row["correct_answer"],
        task_type=task_type,
        category=row["task_category"],
        fen=fen,
        form=next(form for start, form in _FORMS.items() if task_type.startswith(start)),
        options=tuple("ABCD" if task_type.startswith("semantic") else map(str, options)),
        group=" ".join(fen.split()[:4]),
        data={name: value for name, value in data.items() if value},
        metadata={name: value for name, value in metadata.items() if name not in _IN_THE_PROMPT},
    )


def _context(fen: str) -> str:
    """Return the pieces and the legal moves, as the paper's context variant lists them."""
    board = chess.Board(fen)
    kinds: dict[str, list[str]] = {}
    for square, piece in sorted(board.piece_map().items()):
        kinds.setdefault(piece_name(piece), []).append(chess.square_name(square))
    pieces = ", ".join(f"{kind}: {squares}" for kind, squares in kinds.items())
    moves = ", ".join(sorted(move.uci() for move in board.legal_moves))
    return f"Piece arrangement: {pieces}\nLegal moves: {moves}\n\n"
