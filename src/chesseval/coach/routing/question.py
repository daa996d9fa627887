"""Read a conversation: what its last message asks, about which game, and what has been said."""

import re
from dataclasses import dataclass, replace

import chess

from chesseval import Request
from chesseval.coach.facts.naming import mentioned_moves, move_number, written_moves
from chesseval.coach.facts.situation import Briefing, GameSoFar, Situation
from chesseval.coach.position import BadPosition, find_position, legal_position, without_position
from chesseval.coach.routing.intents import Intent
from chesseval.coach.routing.router import intent_of

REMEMBERED = 8
"""Earlier questions that a "Why?" may go back over."""

_ASKS_WHY = re.compile(r"\W*(?:(?:but|and|ok|so)\W+)?why\b", re.I)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me)\b", re.I)


@dataclass(frozen=True)
class Question:
    """What a person asks. For a follow-up such as "Why?", it is the question that it follows."""

    text: str
    """Without any position that it gives."""
    intent: Intent
    situation: Situation | None = None
    fault: str = ""
    """Why the position that it gives cannot be read, if it cannot."""
    gives_position: bool = False
    said: str = ""
    """What the coach has answered already, and should not repeat."""


@dataclass(frozen=True)
class _Exchange:
    """One of the person's messages, with its answer and the game as it then stood."""

    text: str
    answer: str
    game: GameSoFar | None


def read_question(request: Request, *, by_meaning: bool) -> Question:
    """Return what the last message asks, with all that has been answered to it so far."""
    turns = _turns(request)

    def resolved(at: int) -> tuple[Question, int]:
        """Return the question that a turn asks or follows up, and the turn that asked it."""
        question = _read(request, turns, at, by_meaning)
        if at and _follows(question, turns[at - 1], turns[at]):
            return resolved(at - 1)
        return question, at

    question, first = resolved(len(turns) - 1)
    # To ask for a hint again, or to ask why of the same move, is to ask for more.
    while first and (question.intent is Intent.HINT or _ASKS_WHY.match(turns[first].text)):
        earlier, asked = resolved(first - 1)
        is_afresh = question.intent is not Intent.HINT and asked < first - 1
        if is_afresh or _subject(earlier) != _subject(question):
            break
        first = asked
    intent = question.intent
    if intent is Intent.WHY:
        has_moves = question.situation and question.situation.board.move_stack
        intent = Intent.MY_MOVE if has_moves else Intent.GREETING
    return replace(question, intent=intent, said="\n".join(turn.answer for turn in turns[first:]))


def _subject(question: Question) -> tuple[object, ...]:
    """Return what two questions have in common if they ask the same."""
    if question.intent is Intent.GENERAL:
        return question.intent, question.situation, question.text
    moves = mentioned_moves(question.text), move_number(question.text)
    return question.intent, question.situation, moves


def _turns(request: Request) -> list[_Exchange]:
    messages = request.messages
    asked = [at for at, message in enumerate(messages) if message.role == "user"]
    # The briefing has the games of only the last questions.
    games = ([None] * len(asked) + list(Briefing.of(request.hint).games))[-len(asked) :]
    turns = []
    for at, end, game in zip(asked, [*asked[1:], None], games, strict=True):
        answer = " ".join(message.text for message in messages[at + 1 : end])
        turns.append(_Exchange(messages[at].text, answer, game))
    return turns[-REMEMBERED - 1 :]


def _follows(question: Question, before: _Exchange, turn: _Exchange) -> bool:
    """Whether a message asks for more on the answer before it."""
    is_same_game = turn.game == before.game
    if question.intent is Intent.WHY:  # In a review, it is about the move that is now shown.
        return is_same_game or not (turn.game and turn.game.is_review)
    # "Why is that a mistake?" is about the move that was just called one.
    is_bare = not (_FIRST_PERSON.search(turn.text) or mentioned_moves(turn.text))
    asks_why = question.intent is Intent.MY_MOVE and _ASKS_WHY.match(turn.text)
    return bool(asks_why and is_bare and is_same_game)


def _read(request: Request, turns: list[_Exchange], at: int, by_meaning: bool) -> Question:
    """Return what one turn asks, taken by itself."""
    whole, situation, fault = turns[at].text, None, ""
    text = without_position(whole)
    try:
        situation = _situation(request, turns[: at + 1])
    except BadPosition as error:
        fault = str(error)
    gives_position = text != whole[-len(text) :] or bool(fault)
    unfit = {Intent.OTHER, Intent.GREETING, Intent.WHY} if gives_position else set[Intent]()
    if written_moves(text):
        unfit |= {Intent.OTHER, Intent.GREETING, Intent.WHY, Intent.BEST}
    intent = intent_of(text, unfit, has_board=bool(situation or fault), by_meaning=by_meaning)
    if intent is Intent.SAFETY and situation and _names_a_move(text, situation.board):
        intent = Intent.CANDIDATE
    if gives_position and intent is Intent.CANDIDATE and not mentioned_moves(text):
        intent = Intent.MY_MOVE if situation and situation.board.move_stack else Intent.BEST
    if gives_position and situation and intent is Intent.MY_MOVE and not turns[at].game:
        situation = replace(situation, side=not situation.board.turn)
    return Question(text, intent, situation, fault, gives_position)


def _names_a_move(text: str, board: chess.Board) -> bool:
    """In "Is d4 safe?", d4 is a move unless a piece stands there."""
    pieces = {chess.square_name(square) for square in board.piece_map()}
    return any(word not in pieces for word in written_moves(text))


def _situation(request: Request, turns: list[_Exchange]) -> Situation | None:
    """Return the position in the question, or else on the board, or else in an earlier question."""
    *earlier, last = turns
    on_the_board = last.game and Situation.of(last.game)
    board = find_position(last.text)
    if board is None and on_the_board:
        return on_the_board
    board = board or legal_position(request.hint.fen)
    board = board or next(filter(None, (find_position(turn.text) for turn in earlier[::-1])), None)
    if board is None:
        return None
    return Situation(board, on_the_board.side if on_the_board and board.move_stack else board.turn)
