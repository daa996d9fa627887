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
        view = ItemView(list(prompts(attempt)), item.expected, problem.placement)
        view.asks = _asks(problem, item.data.get(CLAIM))
        view.target = problem.contract == "game"
        view.shapes = [] if view.target else _arrows(item.expected)
        view.views = dict(_keys(problem))
        view.credit = problem.credit or None
        return view

    def attempt_view(self, attempt: Attempt, checks: list[AttemptCheck | None]) -> AttemptView:
        view, verdict = AttemptView(facts=list(facts(attempt))), attempt.verdict
        add_turns(view, attempt, checks)
        if not (verdict and verdict.data):
            return view
        record = RetroRecord.of(verdict)
        text = submission(attempt.text).text
        if record.reply_form == "json":
            solution = whole(text)
            remark = "from the reply's JSON"
            view.texts.insert(-1, ShownText("Solution", solution, remark=remark, searched=False))
        if record.contract != "game":
            view.shapes = _arrows(verdict.answer or "")
            view.proof = _proof(record) if record.claim is None else None
        elif record.read:
            view.views, view.opens = {"game": _game(record)}, "game"
        # A proof game's answer is shown as its game already.
        if record.contract != "game" or not record.read:
            add_replayed(view, text, Problem.of(attempt.item.data))
        if verdict.detail == CLAIMED_IMPOSSIBLE.detail:
            view.opens = "key1"
        if record.reference_game:
            caption = "The reply says that there is no solution. This game reaches the diagram."
            game = replace(_solution(record.reference_game), title="Reference", caption=caption)
            view.views, view.opens = {"reference": game}, "reference"
        for ending, shown in (record.witnessed or {}).items():
            view.facts.append((ending, f"{'a' if shown else 'no'} legal game ends with it"))
        view.facts += [("check marks", note) for note in record.check_marks]
        return view


def _asks(problem: Problem, claim: list[str] | None) -> str:
    if claim:
        return f"Is this forced? {'; '.join(claim)}"
    if problem.contract == "game":
        return f"Reach this diagram from the start, in {count(problem.plies, 'ply')}."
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
    """Return the model's proof game, with where it breaks or how it misses the diagram."""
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
