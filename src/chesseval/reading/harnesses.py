"""Rewrite the rows of other benchmarks and harnesses as a user would have written them."""

import re
from itertools import groupby
from string import ascii_uppercase
from typing import Any

import chess

from chesseval.board.facts import OF_POSITION, spell_members
from chesseval.board.fen import FEN_PATTERN, FIRST_RANKS, read_fen
from chesseval.board.moves import looks_like_move
from chesseval.core.errors import BadValue
from chesseval.core.messages import Form
from chesseval.reading.cells import Row, as_text, list_of, members_of, text_of, value_of
from chesseval.reading.keys import ASKS_FOR_ALL, board_after_line, move_tokens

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
    return _with_keys(row | {"question": str(row["taskprefix"])}) if "taskprefix" in row else row


def _is_position(text: object) -> bool:
    return isinstance(text, str) and bool(FIRST_RANKS.match(text) or text.startswith("start"))


def _from_harness(row: Row) -> Row:
    """Rewrite a row of BIG-bench, OpenAI's evals or Inspect, whose question is its ``input``."""
    messages, roles = _texts(row["input"])
    has_examples = "assistant" in roles
    turns = [f"{role.title()}: {text}" for role, text in zip(roles, messages, strict=True)]
    prefix = as_text(row.get("taskprefix"), "task_prefix")
    question = "\n\n".join(filter(None, [prefix, *(turns if has_examples else messages)]))
    plain = {name: value for name, value in row.items() if name != "input"}
    plain = _with_keys(plain | {"question": question})
    if value_of(plain, "fen"):
        return plain
    fens = {fen[0] for fen in FEN_PATTERN.finditer(messages[-1])}
    if len(fens) == 1:
        return plain | {"fen": fens.pop()}
    if fens or (FEN_PATTERN.search(question) and not has_examples):
        return plain
    if not (value_of(plain, "options") or "form" in plain):
        plain |= _played(messages[-1], text_of(plain, "answer"))
    if "fen" not in plain and FEN_PATTERN.search(question):
        raise BadValue("only an example quotes a position: give the row's own under fen")
    return plain


def _texts(content: Any) -> tuple[list[str], list[str]]:
    """Return the text and the role of each chat message. A plain input is one message."""
    if not (isinstance(content, list) and all(isinstance(part, dict) for part in content)):
        return [as_text(content, "input")], ["user"]
    texts, roles = [], []
    for message in content:
        parts = message.get("content")
        if isinstance(parts, list) and all(isinstance(part, dict) for part in parts):
            if not all("text" in part for part in parts):
                raise BadValue("a message holds something other than text")
            parts = "\n".join(as_text(part["text"], "message") for part in parts)
        if text := as_text(parts, "message"):
            texts.append(text)
            # OpenAI's evals write an example as a system message named example_assistant.
            role = as_text(message.get("name") or message.get("role"), "role")
            roles.append(role.removeprefix("example_"))
    if not texts:
        raise BadValue("the input's messages have no content")
    return texts, roles


def _with_keys(row: Row) -> Row:
    """Make the first of a list of keys the answer, and the others accepted.

    In these harnesses any one of them is right, unless the question asks for all.
    """
    keys = members_of(row.get("target") or row.get("ideal"), "answer")
    scores = row.get("targetscores")
    if isinstance(scores, dict) and scores and not value_of(row, "answer"):
        keys = [text for text, score in scores.items() if score == 1]
        if 2 <= len(scores) <= len(ascii_uppercase):
            row = row | {"options": list(scores)}
    if not keys or "form" in row or (not scores and ASKS_FOR_ALL.search(row["question"])):
        return row
    return row | {"answer": keys[0], "accepted": [*keys[1:], *list_of(row, "accepted", "|\n")]}


def _played(text: str, key: str) -> Row:
    """Return the position after the game that a text quotes, if the key is a move there."""
    tokens = (token.rstrip(".:") for token in move_tokens(text))
    runs = [list(run) for is_move, run in groupby(tokens, looks_like_move) if is_move]
    key_tokens = move_tokens(key)
    if not (runs and key_tokens and looks_like_move(key_tokens[0])):
        return {}
    game = max(runs, key=len)
    try:
        board = board_after_line(chess.Board(), game)
    except BadValue:
        if key in chess.SQUARE_NAMES:  # The game may break off, and the key complete its move.
            return {"form": Form.TEXT.value}
        raise
    return {"fen": board.fen(), BLIND: True} if len(game) > 1 or game == move_tokens(text) else {}


def _is_chessqa(row: Row) -> bool:
    return "formatexamples" in row or "_PLACEHOLDER" in str(row.get("question", ""))


def _from_chessqa(row: Row) -> Row:
    """Rewrite a row of ChessQA, without the frame of its prompt."""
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
    """Return a key of checking moves with the promotions' pieces, which ChessQA leaves out.

    It is empty for any other task, and where the board does not bear the key out.
    """
    task_type = text_of(row, "task_type")
    if task_type not in ("motifs_discovered_check", "motifs_double_check"):
        return ""
    board = read_fen(text_of(row, "fen"))
    moves = OF_POSITION[task_type](board)
    same = {move[:4] for move in moves} == set(text_of(row, "answer").split(", "))
    return spell_members(moves) if same else ""


def _example(row: Row) -> str:
    """Return the row's first example of an answer that gives no part of its key away."""
    key = set(text_of(row, "answer").split(", "))
    examples = list_of({"options": row.get("formatexamples")}, "options")
    return next((text for text in examples if not key & set(text.split(", "))), "…")
