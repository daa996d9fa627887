"""Rewrite the rows of other benchmarks and harnesses as a user would have written them."""

import re
from itertools import groupby
from typing import Any

import chess

from chesseval.board.facts import OF_POSITION, spell_members
from chesseval.board.fen import FEN_PATTERN, FIRST_RANKS, read_fen
from chesseval.board.moves import looks_like_move
from chesseval.core.errors import BadValue
from chesseval.core.messages import Form
from chesseval.reading.cells import Row, as_text, list_of, members_of, text_of, value_of
from chesseval.reading.keys import move_tokens, play

BLIND = "_blind"
"""Marks a row whose position the model must work out for itself. No column has such a name."""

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


def plain_row(row: Row) -> Row:
    """Return the row with its position, question and key in the usual columns."""
    if _is_chessqa(row):
        return _from_chessqa(row)
    if "input" not in row or value_of(row, "question"):
        return row
    if not _is_position(row["input"]):
        return _from_harness(row)
    return _with_keys(row) | {"question": row["taskprefix"]} if "taskprefix" in row else row


def _is_position(text: object) -> bool:
    return isinstance(text, str) and bool(FIRST_RANKS.match(text) or text.startswith("start"))


def _from_harness(row: Row) -> Row:
    """BIG-bench, OpenAI's evals and Inspect call the question the input."""
    plain = _with_keys({name: value for name, value in row.items() if name != "input"})
    messages = _texts(row["input"])
    prefix = as_text(row.get("taskprefix"), "task_prefix")
    plain["question"] = "\n\n".join(filter(None, [prefix, *messages]))
    if value_of(plain, "fen"):
        return plain
    # The messages before the last may be solved examples, with positions of their own.
    fens = {fen[0] for fen in FEN_PATTERN.finditer(messages[-1])}
    if len(fens) == 1:
        return plain | {"fen": fens.pop()}
    if FEN_PATTERN.search(plain["question"]) or value_of(plain, "options") or "form" in plain:
        return plain
    return plain | _played(messages[-1], text_of(plain, "answer"))


def _texts(content: Any) -> list[str]:
    """Return the text of each chat message, or else the input's one text."""
    if not (isinstance(content, list) and all(isinstance(part, dict) for part in content)):
        return [as_text(content, "input")]
    texts = []
    for message in content:
        parts = message.get("content")
        if isinstance(parts, list) and all(isinstance(part, dict) for part in parts):
            if not all("text" in part for part in parts):
                raise BadValue("a message holds something other than text")
            parts = "\n".join(as_text(part["text"], "message") for part in parts)
        texts.append(as_text(parts, "message"))
    if not any(texts):
        raise BadValue("the input's messages have no content")
    return list(filter(None, texts))


def _with_keys(row: Row) -> Row:
    """In these harnesses, any one of a list of keys is right."""
    keys = members_of(row.get("target") or row.get("ideal"), "answer")
    scores = row.get("targetscores")
    if isinstance(scores, dict) and scores and not value_of(row, "answer"):
        keys = [text for text, score in scores.items() if score == 1]
        row = row | ({"options": list(scores)} if 2 <= len(scores) <= 26 else {})
    if not keys or "form" in row:
        return row
    return row | {"answer": keys[0], "accepted": [*keys[1:], *list_of(row, "accepted", "|\n")]}


def _played(text: str, key: str) -> Row:
    """Return the position after the game that a text quotes, if the key is a move there."""
    tokens = (token.rstrip(".:") for token in move_tokens(text))
    runs = [list(run) for is_move, run in groupby(tokens, looks_like_move) if is_move]
    if not runs or not any(map(looks_like_move, move_tokens(key)[:1])):
        return {}
    game = max(runs, key=len)
    try:
        board = play(chess.Board(), game)
    except BadValue:
        if key in chess.SQUARE_NAMES:  # The game may break off, and the key complete its move.
            return {"form": Form.TEXT.value}
        raise
    return {"fen": board.fen(), BLIND: True} if len(game) > 1 or game == move_tokens(text) else {}


def _is_chessqa(row: Row) -> bool:
    return "formatexamples" in row or "_PLACEHOLDER" in str(row.get("question", ""))


def _from_chessqa(row: Row) -> Row:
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
    board = read_fen(text_of(row, "fen"))
    moves = OF_POSITION[task_type](board)
    same = {move[:4] for move in moves} == set(text_of(row, "answer").split(", "))
    return spell_members(moves) if same else ""


def _example(row: Row) -> str:
    key = set(text_of(row, "answer").split(", "))
    examples = list_of({"options": row.get("formatexamples")}, "options")
    return next((text for text in examples if not key & set(text.split(", "))), "…")
