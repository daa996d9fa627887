"""Answer how good a move is or was, and why."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import chess

from chesseval.coach.facts.advice import best_move, merit, trade
from chesseval.coach.facts.analyst import LONGEST_THREAT, Judgement, MoveGrade
from chesseval.coach.facts.case import BREAK, NO_ENGINE, CaseFile, Layers
from chesseval.coach.facts.dangers import cause, no_threat, threatened
from chesseval.coach.facts.effects import effects, explain
from chesseval.coach.facts.material import after, paying_captures
from chesseval.coach.facts.naming import MentionedMove, mentioned_moves, move_number, written_moves
from chesseval.coach.facts.situation import Played
from chesseval.coach.facts.voice import (
    Voice,
    listed,
    mate_in,
    material,
    sentence,
    termination,
    winning,
)
from chesseval.toolkit import count, game_outcome, side_name

GRADES = {
    MoveGrade.GOOD: "a good move",
    MoveGrade.PLAYABLE: "playable, though not the best",
    MoveGrade.INACCURACY: "a small mistake",
    MoveGrade.MISTAKE: "a mistake",
    MoveGrade.BLUNDER: "a blunder",
}
FLAWS = {
    MoveGrade.BLUNDER: "blunder",
    MoveGrade.MISTAKE: "mistake",
    MoveGrade.INACCURACY: "small mistake",
}
LOSES_NOTHING = "I see nothing that it loses at once."
WINS_LESS = "It wins less than the best move does."
MOST_READINGS = 4
"""Moves that are searched, where words such as "take the pawn" fit several."""
LONGEST_ASKED = 4
"""Plies of a line in a question that are judged."""

_CHOICE = re.compile(r"\b(?:or|vs|versus|than|instead|between|rather|over)\b", re.I)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|mine)\b", re.I)


def candidate(case: CaseFile) -> Layers:
    """Judge the moves that the person is thinking of."""
    if line := _line_in(case):
        return _judged_in_turn(case, line)
    if mentioned_moves(case.question):
        return _judged(case, case.side, played_first=False)
    return best_move(case)


def my_move(case: CaseFile) -> Layers:
    """Judge the person's last move, or the one that the question names."""
    side = case.side
    if case.situation.is_review and case.board.move_stack:  # "That" is the move on the screen.
        is_own = _FIRST_PERSON.search(case.question) or move_number(case.question)
        side = side if is_own else not case.board.turn
    return _judged(case, side, played_first=True)


def their_move(case: CaseFile) -> Layers:
    """Judge the opponent's last move, or the one that the question names."""
    return _judged(case, not case.side, played_first=True)


def verdict(voice: Voice, judged: Judgement, *, is_past: bool) -> list[str]:
    """Say how good a move is and why, without giving the better move away."""
    board, move = judged.board, judged.move
    if board.legal_moves.count() == 1:
        grade = "the only legal move"
    elif judged.is_best:
        grade = "a good move, and Stockfish's own choice"
    else:
        grade = GRADES[judged.grade]
    said = [f"{_name(board, move, is_past)} {'was' if is_past else 'is'} {grade}."]
    if not judged.is_flawed:
        return [*said, explain(board, move), *merit(voice, judged.played)]
    return said + fault(voice, judged) + _swing(voice, judged, is_past)


def better_move(voice: Voice, judged: Judgement, *, is_past: bool) -> list[str]:
    """Name the best move, and say what it achieves."""
    board, best = judged.board, judged.best
    move, done = best.moves[0], effects(board, best.moves[0])
    said = f"Better {'was' if is_past else 'is'} {_name(board, move, is_past)}"
    if best.mate_by(board.turn) or judged.missed_gain:
        return [f"{said}, to {voice.prize(best, board.turn)}."]
    return [f"{said}, which {listed(done)}." if done else f"{said}."]


def count_flaws(judged: Iterable[Judgement]) -> str:
    """Return words such as "2 blunders and 1 small mistake"."""
    grades = Counter(each.grade for each in judged)
    counts = [count(grades[grade], name) for grade, name in FLAWS.items() if grades[grade]]
    return listed(counts) or "no mistake"


def fault(voice: Voice, judged: Judgement) -> list[str]:
    """Say what a bad move allows, loses or misses."""
    board, played = judged.board, judged.played
    then = after(board, judged.move)
    if ended := game_outcome(then):
        return [f"It ends the game in a draw, by {termination(ended)}."]
    if judged.allowed_mate:
        return [f"It allows {voice.mate(played)}."]
    said = [f"It misses {mate_in(judged.missed_mate)}."] if judged.missed_mate else []
    if loss := judged.loss:
        said.append(f"It loses {material(loss.surplus)}: {voice.line(board, loss.moves)}.")
        is_plain = 1 < len(loss.moves) <= LONGEST_THREAT  # Or its first move is not the point.
        if reason := is_plain and cause(voice, then, played.moves[1]):
            said.append(f"After it, {reason}.")
    if (missed := judged.missed_gain) and not said:
        wins_some = played.gain_by(board.turn)
        said.append(WINS_LESS if wins_some else f"It misses a chance to {winning(missed)}.")
    return said if said or len(played.moves) < 2 else _what_follows(voice, judged)


def _what_follows(voice: Voice, judged: Judgement) -> list[str]:
    """Give the reply to a move whose fault is no mate and no material."""
    played, then = judged.played, after(judged.board, judged.move)
    reply, done = played.moves[1], effects(then, played.moves[1])
    answer = f"{voice.who(then.turn)} can answer {then.san(reply)}"
    is_quiet = not (played.mate or played.gain_by(then.turn) or paying_captures(then))
    said = [LOSES_NOTHING] if is_quiet else []
    said.append(sentence(answer + (f", which {listed(done)}" if done else "")))
    if then.is_capture(reply) and (traded := trade(voice, played)):
        return said + traded
    if judged.grade >= MoveGrade.MISTAKE and len(played.moves) > 2:
        said.append(voice.expected(played))
    return said


async def _judged(case: CaseFile, side: chess.Color, *, played_first: bool) -> Layers:
    """Judge each move that the question names, or else the side's last or numbered move.

    :param played_first: whether a name means a move of the game sooner than a legal one now.
    """
    named = mentioned_moves(case.question)
    found: list[tuple[Judgement, bool]] = []
    said = []
    for each in named:
        try:
            found.append(await _find(case, each, side, played_first))
        except ValueError as error:
            move = each.written or ("Castling" if each.is_castling else "That move")
            said.append(f"{move} cannot be played: {error}.")
    if not named:
        is_numbered = move_number(case.question) is not None
        last = _numbered(case, side) if is_numbered else case.situation.last_move(side)
        if last:
            found.append((await case.analyst.judge(*last), True))
        else:
            said.append(f"I see no such move of {side_name(side)}'s in this game.")
    for judged, is_past in found:
        case.discussed = judged.board, judged.move
        if said:
            said.append(BREAK)
        said += await _first_layer(case, judged, is_past)
    yield said
    if found and case.has_engine:
        async for layer in _deeper(case, *found[0]):
            yield layer


def _line_in(case: CaseFile) -> list[chess.Move]:
    """Return the moves of a question such as "What if Bb5 and he plays a6?"."""
    board, written = case.board.copy(stack=False), written_moves(case.question)[:LONGEST_ASKED]
    if len(written) < 2 or _CHOICE.search(case.question):
        return []
    line = []
    for word in written:
        readings = _readings(MentionedMove(word), board)
        if not readings:
            return []
        line.append(readings[0])
        board.push(readings[0])
    return line


async def _judged_in_turn(case: CaseFile, line: list[chess.Move]) -> Layers:
    said: list[str] = []
    for ply, move in enumerate(line):
        judged = await case.analyst.judge(after(case.board, *line[:ply]), move)
        first, *rest = await _first_layer(case, judged, is_past=False)
        if ply:
            first = f"After {case.voice.line(case.board, line[:ply])}: {first}"
        said += [BREAK, first, *rest]
    case.discussed, case.recommended = (case.board, line[0]), None
    yield said
    if case.has_engine:
        async for layer in _deeper(case, judged, is_past=False):
            yield layer


async def _first_layer(case: CaseFile, judged: Judgement, is_past: bool) -> list[str]:
    voice, board = case.voice, judged.board
    if not case.has_engine:
        harm = fault(voice, judged) if judged.is_flawed else [LOSES_NOTHING]
        subject = f"Look at {_name(board, judged.move, is_past)}."
        return [subject, explain(board, judged.move), *harm, NO_ENGINE]
    said = verdict(voice, judged, is_past=is_past)
    if judged.is_flawed:
        case.recommended = board, judged.best.moves[0]
        said += better_move(voice, judged, is_past=is_past)
    is_their_last = board.turn != case.side and after(board, judged.move) == case.board
    if is_their_last and not (case.board.is_check() or game_outcome(case.board)):
        threat = await case.analyst.threat(case.board, board.turn)
        said.append(threatened(case, threat) if threat else no_threat(case, board.turn))
    return said


async def _deeper(case: CaseFile, judged: Judgement, is_past: bool) -> Layers:
    voice, board, mover = case.voice, judged.board, judged.board.turn
    played, best = (board.san(each.moves[0]) for each in (judged.played, judged.best))
    chances = f"{voice.whose(mover)} chance of winning is {judged.played.chance(mover):.0f}%"
    chances += f" after {played}"
    if not judged.is_best:
        chances += f", and {judged.best.chance(mover):.0f}% after {best}"
    yield [f"By Stockfish, {chances}, where an even game has 50%.", voice.expected(judged.played)]
    if not judged.is_best:
        yield [
            f"Stockfish's own choice is {_name(board, judged.best.moves[0], is_past)}.",
            explain(board, judged.best.moves[0]),
            voice.expected(judged.best),
        ]


def _swing(voice: Voice, judged: Judgement, is_past: bool) -> list[str]:
    """Say how the game stands after the best move, and after this one."""
    if judged.played.mate or game_outcome(after(judged.board, judged.move)):
        return []
    before, then = (voice.standing(each, is_past=is_past) for each in (judged.best, judged.played))
    if before == then:
        return [f"Either way, {then}."]
    return [f"With the best move {before}, but after this one {then}."]


async def _find(
    case: CaseFile, named: MentionedMove, side: chess.Color, played_first: bool
) -> tuple[Judgement, bool]:
    """Judge the move that the person most likely means, and tell whether it was played.

    :raises ValueError: with the reason, if no such move can be played.
    """
    situation = case.situation
    if move_number(case.question) and (numbered := _numbered(case, side)):
        turns = [numbered, *filter(None, [_numbered(case, not side)])]
        for board, move in turns:
            if move in _readings(named, board):
                return await case.analyst.judge(board, move), True
        return await _best_reading(case, named.readings(numbered[0]), numbered[0]), False
    whole, so_far = situation.played(), len(case.board.move_stack)
    now = [] if game_outcome(case.board) else _readings(named, case.board)
    if now and not played_first:
        return await _best_reading(case, now, case.board), False
    last = situation.last_move(side)
    recent = whole[max(so_far - 2, 0) : so_far][::-1]
    recent.sort(key=lambda played: played[0].turn != side)
    older = whole[:so_far][::-1] + whole[so_far:] if played_first else []
    for board, move in recent + (older if named.written else []):
        if move in _readings(named, board):
            return await case.analyst.judge(board, move), True
    # "Why not d4?" may come after the person has played something else.
    if last and (played_first or case.board.turn != side) and (then := _readings(named, last[0])):
        return await _best_reading(case, then, last[0]), False
    return await _best_reading(case, named.readings(case.board), case.board), False


async def _best_reading(case: CaseFile, moves: list[chess.Move], board: chess.Board) -> Judgement:
    judged = [await case.analyst.judge(board, move) for move in moves[:MOST_READINGS]]
    return min(judged, key=lambda each: each.centipawns)


def _readings(named: MentionedMove, board: chess.Board) -> list[chess.Move]:
    with suppress(ValueError):
        return named.readings(board)
    return []


def _numbered(case: CaseFile, side: chess.Color) -> Played | None:
    """Return the side's move with the number that the question gives."""
    turn = move_number(case.question), side
    played = case.situation.played()
    return next((each for each in played if (each[0].fullmove_number, each[0].turn) == turn), None)


def _name(board: chess.Board, move: chess.Move, is_past: bool) -> str:
    return board.variation_san([move]) if is_past else board.san(move)
