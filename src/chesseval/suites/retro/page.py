"""Show a retrograde problem: the model's game beside the diagram, and the judge's marks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import chess
from msgspec.structs import replace

from chesseval.board.moves import parse_move
from chesseval.core.attempt import Attempt
from chesseval.core.text import count
from chesseval.retro.grading.expected import EndingKey
from chesseval.site import shapes
from chesseval.site.pages import (
    AttemptView,
    BoardView,
    BrokenMove,
    ItemView,
    ShownText,
    shown_moves,
    whole,
)
from chesseval.site.presenter import Presenter, add_turns, facts, prompts
from chesseval.site.privacy import public
from chesseval.suites.retro.answers import CLAIMED_IMPOSSIBLE, submission
from chesseval.suites.retro.items import CLAIM
from chesseval.suites.retro.lines import add_replayed, ending_view
from chesseval.suites.retro.problems import Problem
from chesseval.suites.retro.verdicts import RetroRecord
from chesseval.traces.check.findings import AttemptCheck

MOST_KEYS = 8

_EVENT = re.compile(r"([a-h][1-8])[-x][KQRBNP]?([a-h][1-8])")


class RetroPresenter(Presenter):
    """Shows the model's game beside the diagram, and the judge's marks."""

    def item_view(self, attempt: Attempt) -> ItemView:
        item, problem = attempt.item, Problem.of(attempt.item.data)
        question = ItemView(list(prompts(attempt)), item.expected, problem.placement)
        question.asks = _asks(problem, item.data.get(CLAIM))
        question.target = problem.contract == "game"
        question.shapes = [] if question.target else _arrows(item.expected)
        question.views = dict(_keys(problem))
        question.credit = ", ".join(filter(None, (problem.composer, problem.source))) or None
        return question

    def attempt_view(self, attempt: Attempt, checks: list[AttemptCheck | None]) -> AttemptView:
        reading, verdict = AttemptView(facts=list(facts(attempt))), attempt.verdict
        add_turns(reading, attempt, checks)
        if not (verdict and verdict.data):
            return reading
        record = RetroRecord.of(verdict)
        text = submission(attempt.text).text
        if record.reply_form == "json":
            solution = whole(text)
            remark = "from the reply's JSON"
            reading.texts.insert(-1, ShownText("Solution", solution, remark=remark, searched=False))
        if record.contract != "game":
            reading.shapes = _arrows(verdict.answer or "")
            reading.proof = _proof(record) if record.claim is None else None
        elif record.read:
            reading.views, reading.opens = {"game": _game(record)}, "game"
        # A proof game's answer is shown as its game already.
        if record.contract != "game" or not record.read:
            add_replayed(reading, text, Problem.of(attempt.item.data))
        if verdict.detail == CLAIMED_IMPOSSIBLE.detail:
            reading.opens = "key1"
        if record.reference_game:
            caption = "The reply says that there is no solution. This game reaches the diagram."
            view = replace(_solution(record.reference_game), title="Reference", caption=caption)
            reading.views, reading.opens = {"reference": view}, "reference"
        for ending, shown in (record.witnessed or {}).items():
            reading.facts.append((ending, f"{'a' if shown else 'no'} legal game ends with it"))
        reading.facts += [("check marks", note) for note in record.check_marks]
        return reading


def _asks(problem: Problem, claim: list[str] | None) -> str:
    if claim:
        return f"Is this forced? {'; '.join(claim)}"
    if problem.contract == "game":
        return f"Reach this diagram from the start, in {count(problem.plies or 0, 'ply')}."
    return "Which moves can have led to this diagram?"


def _arrows(events: str) -> list[shapes.Shape]:
    found = list(dict.fromkeys(_EVENT.findall(events)))[: shapes.MOST_SHAPES]
    return [{"from": origin, "to": target} for origin, target in found]


def _keys(problem: Problem) -> Iterator[tuple[str, BoardView]]:
    for number, answer in enumerate(problem.answers[:MOST_KEYS], 1):
        title = f"Key {number}" if len(problem.answers) > 1 else "Key"
        with suppress(ValueError):  # The key's text is shown all the same.
            line = _solution(answer) if problem.contract == "game" else _ending(answer, problem)
            yield f"key{number}", replace(line, title=title)


def _solution(answer: str) -> BoardView:
    board = chess.Board()
    ucis = (parse_move(word, board).uci() for word in answer.split())  # Each read in its turn.
    return BoardView("", "One game that solves it.", chess.STARTING_FEN, shown_moves(board, ucis))


def _ending(answer: str, problem: Problem) -> BoardView:
    line = EndingKey.read(answer, problem.placement).line
    return ending_view(line, "The key's last moves, which end in the diagram.")


def _game(record: RetroRecord) -> BoardView:
    board = chess.Board()
    moves = shown_moves(board, record.played)
    line = BoardView("Game", "The model's game.", chess.STARTING_FEN, moves, first=len(moves))
    ply = record.breaks_at
    if ply and ply <= len(record.read):
        written = record.read[ply - 1]
        reason = record.why.removeprefix(f"ply {ply}, {written}: ")
        line.broken = BrokenMove(written, f"{reason} (ply {ply})", shapes.attempted(written))
        line.first += 1
    elif moves and len(moves) == len(record.read):
        rings = moves[-1].shapes = shapes.differences(board, chess.BaseBoard(record.placement))
        ending = "Rings mark where it differs from the diagram." if rings else "It is the diagram."
        moves[-1].remark = f"The position after {count(len(moves), 'ply')}. {ending}"
    return line


def _proof(record: RetroRecord) -> dict[str, Any]:
    return {
        "judge": record.judge and public(record.judge),
        "null_reason": record.null_reason and public(record.null_reason),
        "proof": record.proof,
        "reward": record.reward,
        "rubric": record.rubric,
        "rubric_origin": record.rubric_origin,
    }
