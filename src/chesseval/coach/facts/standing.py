"""Answer how the game stands, how it has gone, and what the rules allow now."""

import asyncio
import re

import chess

from chesseval.coach.facts.analyst import Judgement
from chesseval.coach.facts.case import BREAK, NO_ENGINE, CaseFile, Layers
from chesseval.coach.facts.dangers import in_check, pins, threatened
from chesseval.coach.facts.material import surplus, with_turn
from chesseval.coach.facts.naming import named_pieces
from chesseval.coach.facts.verdicts import better_move, count_flaws, verdict
from chesseval.coach.facts.voice import listed, material, sentence, termination
from chesseval.coach.position import legal_moves
from chesseval.toolkit import count, game_outcome

MOST_MISTAKES = 3
"""How many of a game's mistakes are explained, one to an answer."""


async def standing(case: CaseFile) -> Layers:
    """Say who stands better and count the material, and then give the engine's figures."""
    board, voice = case.board, case.voice
    best = await case.analyst.best(board)
    said = _result(case)
    if case.has_engine:
        said.append(sentence(voice.standing(best)))
    said.append(_material(case))
    if best.gain_by(board.turn):
        said.append(threatened(case, best))
    if not case.has_engine:
        yield [*said, NO_ENGINE]
        return
    yield said
    if best.mate:
        yield [voice.expected(best, len(best.moves))]
    else:
        chance = f"your chance of winning is {best.chance(case.side):.0f}%"
        yield [f"By Stockfish, {chance}, where an even game has 50%.", voice.expected(best)]


async def status(case: CaseFile) -> Layers:
    """Say whose move it is, and where a piece that the question names may go."""
    board, voice = case.board, case.voice
    said = [*_result(case), f"It is {voice.whose(board.turn)} move.", *in_check(voice, board)]
    named = named_pieces(case.question, board, case.side)
    if named is None or (not named[0] and "check" in case.question.lower()):
        said += [] if board.is_check() else ["Nobody is in check."]
        moves = legal_moves(board)
        lead = "The legal moves are" if len(moves) > 1 else "The only legal move is"
        legal = f"{lead} {listed(moves)}."
        if board.is_check() or "move" in case.question.lower():
            said.append(legal)
        yield said
        yield [legal]
        return
    squares, name = named
    for square in squares:
        turn = with_turn(board, bool(board.color_at(square)))
        own = turn.generate_legal_moves(chess.BB_SQUARES[square], chess.BB_ALL & ~board.kings)
        choices = listed(sorted(map(turn.san, own)))
        can = f"can play {choices}" if choices else "has no legal move"
        said.append(sentence(f"{voice.piece(board, square)} {can}"))
    yield said + pins(voice, board) if squares else [f"There is no {name}."]


async def whole_game(case: CaseFile) -> Layers:
    """Count the person's mistakes, and explain the costliest."""
    own = [(board, move) for board, move in case.situation.played() if board.turn == case.side]
    if not (own and case.has_engine):
        yield [NO_ENGINE if own else "I see no move of yours in this game."]
        return
    judged = await asyncio.gather(*(case.analyst.judge(board, move) for board, move in own))
    flawed = [each for each in judged if each.is_flawed]
    flawed.sort(key=lambda each: (-each.grade, -each.drop))
    said = [*_result(case), f"In your {count(len(own), 'move')} I find {count_flaws(flawed)}."]
    if not flawed:
        yield said
    for place, each in enumerate(flawed[:MOST_MISTAKES]):
        lead = ["Here is the next."] if place else [*said, "Here is the one that cost the most."]
        yield [*lead, BREAK, *_explained(case, each)]


def game_over(case: CaseFile) -> str | None:
    """Say how the game has ended, if it has."""
    ended = game_outcome(case.board)
    if ended is None:
        return None
    if ended.winner is None:
        return f"This game is over: it is a draw, by {termination(ended)}."
    return f"This game is over: {case.voice.who(ended.winner)} won by checkmate."


def _result(case: CaseFile) -> list[str]:
    """Say how a game ended that did not end on the board, at its last move or if asked."""
    situation = case.situation
    winner = {"1-0": chess.WHITE, "0-1": chess.BLACK}.get(situation.result)
    if situation.result == "*" or (situation.later and not re.search(r"\bwon\b", case.question)):
        return []
    ending = "it was a draw" if winner is None else f"{case.voice.who(winner)} won"
    return [f"The game's record says that {ending}.", "" if situation.later else "It ends here."]


def _explained(case: CaseFile, judged: Judgement) -> list[str]:
    case.discussed = judged.board, judged.move
    case.recommended = judged.board, judged.best.moves[0]
    return verdict(case.voice, judged, is_past=True) + better_move(case.voice, judged, is_past=True)


def _material(case: CaseFile) -> str:
    leader = surplus(case.board, chess.WHITE).points > 0
    lead = surplus(case.board, leader)
    if not lead.points:
        return "Material is even."
    ahead = f"{case.voice.does(leader, 'are', 'is')} {count(lead.points, 'point')} ahead"
    return sentence(f"{ahead} in material, with {material(lead)}{'' if lead.fewer else ' more'}")
