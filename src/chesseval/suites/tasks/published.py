"""Rows in ChessQA's own layout, whose questions are whole prompts with placeholders."""

import re

import chess

from chesseval.board import keys
from chesseval.suites.tasks.columns import Row, list_of, text_of
from chesseval.suites.tasks.positions import read_fen

# Our prompt gives the position, and says how to answer, by itself.
_FRAME = re.compile(
    r"CONTEXT_PLACEHOLDER"
    r"|^You are \w+ a chess position in FEN:.*"
    r"|Analyze step by step and explain your reasoning\."
    r"|^Finish with a single line.*"
    r"|^FINAL ANSWER:.*"
    r"|^Example .*FORMAT_EXAMPLE_PLACEHOLDER$",
    re.M,
)


def is_published(row: Row) -> bool:
    return "formatexamples" in row or "_PLACEHOLDER" in str(row.get("question", ""))


def plain_row(row: Row) -> Row:
    """Return the row as a user would have written it."""
    question = _FRAME.sub("", text_of(row, "question"))
    question = question.replace("FORMAT_EXAMPLE_PLACEHOLDER", _example(row))
    plain = row | {"question": re.sub(r"\n\s*", "\n", question).strip()}
    if key := _key_with_promotions(row):
        plain["answer"] = key
    if letters := re.findall(r"^([A-Z])\. ", question, re.M):
        return plain | {"options": sorted(set(letters))}
    metadata = row.get("metadata")
    if isinstance(metadata, dict) and metadata.get("options"):
        return plain | {"options": metadata["options"]}
    return plain


def _key_with_promotions(row: Row) -> str:
    """ChessQA's keys write a checking promotion without its piece, which the board supplies."""
    task_type = text_of(row, "task_type")
    if task_type not in ("motifs_discovered_check", "motifs_double_check"):
        return ""
    board = read_fen(text_of(row, "fen"), forgiven=chess.STATUS_INVALID_CASTLING_RIGHTS)
    moves = keys.OF_POSITION[task_type](board)
    same = {move[:4] for move in moves} == set(text_of(row, "answer").split(", "))
    return keys.spell(moves) if same else ""


def _example(row: Row) -> str:
    key = set(text_of(row, "answer").split(", "))
    examples = list_of({"options": row.get("formatexamples")}, "options")
    return next((text for text in examples if not key & set(text.split(", "))), "…")
