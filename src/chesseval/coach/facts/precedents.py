"""Answer from what has been played before: a player's own games, and the names of openings."""

import asyncio
import re

import chess

from chesseval.coach.facts.advice import best_move
from chesseval.coach.facts.case import BREAK, CaseFile, Layers
from chesseval.coach.facts.effects import explain
from chesseval.coach.facts.verdicts import better_move, verdict
from chesseval.coach.facts.voice import listed
from chesseval.coach.index import GameIndex
from chesseval.coach.index.lookup import GamesByMove
from chesseval.coach.notes import Passage
from chesseval.toolkit import count, one_line

MOST_SOURCES = 20
MOST_LISTED = 5
"""Moves, or players."""
NO_INDEX = "I have no index of games, so I cannot say who has played what: --games gives me one."
NO_TABLE = "I have no table of openings, so I cannot name this one: --openings gives me one."


async def style(case: CaseFile) -> Layers:
    """Say what the player whom the question names has played in this very position."""
    index = case.index
    player = _player_in(case.question, index) if index else None
    if index and not player:
        names = "; ".join(one_line(name, 60) for name in index.players[:MOST_LISTED])
        more = "; and others" if len(index.players) > MOST_LISTED else ""
        yield ["That player is not in my index of games.", f"It has {names}{more}."]
        return
    async for layer in _played_here(case, player):
        yield layer


def masters(case: CaseFile) -> Layers:
    """Say what anyone in the index has played in this very position."""
    return _played_here(case, None)


async def move_in_style(case: CaseFile) -> Layers:
    """Recommend the move of the player whom the coach follows, or else the best."""
    has_games = case.player and await _games(case, case.player)
    async for layer in _played_here(case, case.player) if has_games else best_move(case):
        yield layer


async def opening(case: CaseFile) -> Layers:
    """Name the opening, and then give the moves that lead to it."""
    found = case.openings and case.openings.last_named(case.board)
    if not found:
        absent = "No position of this game is in my table of openings."
        yield [absent if case.openings else NO_TABLE]
        return
    name, board = found
    said = [f"The opening is “{name}”."]
    if board.move_stack and board != case.board:
        last = board.pop()
        said.append(f"The last move that my table names is {board.variation_san([last])}.")
        board.push(last)
    yield said
    if board.move_stack:
        yield [f"It gets that name from the moves {board.root().variation_san(board.move_stack)}."]


async def _played_here(case: CaseFile, player: str | None) -> Layers:
    board, games = case.board, await _games(case, player)
    if not games:
        whose = f" of {_surname(player)}'s" if player else ""
        absent = f"This position is in no game{whose} in my index, so I cannot say."
        yield [absent if case.index else NO_INDEX]
        async for layer in best_move(case):
            yield layer
        return
    case.sources += [
        Passage(one_line(title, 120), "the index", f"{board.variation_san([move])} was played.")
        for move, played in games.items()
        for title in played.values()
    ][:MOST_SOURCES]
    said, move = _counts(board, games, player), next(iter(games))
    judged = await case.analyst.judge(board, move)
    if case.has_engine and judged.is_flawed:
        case.recommended, case.discussed = (board, judged.best.moves[0]), (board, move)
        said += [BREAK, *verdict(case.voice, judged, is_past=False)]
        yield said + better_move(case.voice, judged, is_past=False)
        return
    case.recommended, case.chosen_by = (board, move), "games"
    if len(games) > 1:
        said.append(f"Look at {board.san(move)}.")
    yield [*said, explain(board, move)]
    if case.has_engine:
        expected = case.voice.expected(judged.played)
        yield [*verdict(case.voice, judged, is_past=False), expected]


def _counts(board: chess.Board, games: GamesByMove, player: str | None) -> list[str]:
    (move, own), *others = games.items()
    total = len({number for played in games.values() for number in played})
    who = _surname(player) if player else "the players in my index"
    said = f"Here {who} played {board.san(move)}, in {len(own)} of {count(total, 'game')}"
    rest = [f"{board.san(each)} in {len(played)}" for each, played in others[:MOST_LISTED]]
    return [f"{said} (and {listed(rest)})." if rest else f"{said}."]


def _player_in(question: str, index: GameIndex) -> str | None:
    """Return the player whom a question names, even a bare one such as "And Caruana?"."""
    bare = re.sub(r"(?i)^\W*(?:and|what about|how about)\b|\?", "", question)
    return index.player_in(question) or index.player_in(bare)


def _surname(player: str) -> str:
    return one_line(player.partition(",")[0], 60)


async def _games(case: CaseFile, player: str | None) -> GamesByMove:
    return await asyncio.to_thread(case.index.games_with, case.board, player) if case.index else {}
