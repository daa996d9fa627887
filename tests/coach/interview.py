"""Ask the keyless coach a beginner's questions about one game, and audit every answer."""

import time
from typing import NamedTuple

import chess

from chesseval import Hint, Message, Request
from tests.coach.auditor import Auditor

CONVERSATIONS = [
    ["What should I play?", "Why?", "Why?"],
    ["Give me a hint.", "Another hint"],
    ["Was my last move a mistake?", "Why?", "Why?"],
    ["Why did my opponent play that?"],
    ["Is {candidate} good?", "Why?"],
    ["What is threatened?", "Why?"],
    ["Is my queen safe?", "Why?"],
    ["Is my king safe?"],
    ["Is my {piece} in danger?"],
    ["Is anything hanging?"],
    ["Is there a tactic here?"],
    ["Am I winning?", "Why?"],
    ["What is the plan?", "Why?"],
    ["Where can my {piece} go?"],
]


class Interview(NamedTuple):
    sentences: int
    findings: list
    """Each after the question that led to it."""
    seconds: list


def conversation(session, spec, board, questions, side=None):
    """Yield the coach's reply to each question, as one chat about one game."""
    moves = [move.uci() for move in board.move_stack]
    game = {"start": board.root().fen(), "moves": moves, "side": side}
    turns = []
    for number, question in enumerate(questions, 1):
        turns.append(Message("user", question))
        hint = Hint(fen=board.fen(), notes={"games": [game] * number})
        reply = session.ask(spec, Request(tuple(turns), hint=hint)).reply
        turns.append(Message("assistant", reply.text))
        yield reply


def interview(session, spec, engine, board, rng, depth=15):
    auditor, findings, seconds = Auditor(engine, board, board.turn, depth), [], []
    move = rng.choice(sorted(board.legal_moves, key=str))
    piece = chess.piece_name(board.piece_type_at(move.from_square))
    for questions in CONVERSATIONS:
        questions = [each.format(candidate=board.san(move), piece=piece) for each in questions]
        replies, auditor.subject = conversation(session, spec, board, questions), None
        for question in questions:
            began = time.perf_counter()
            reply = next(replies)
            seconds.append(time.perf_counter() - began)
            if question == "What should I play?":
                auditor.recommended = chess.Move.from_uci(reply.notes["move"])
            findings += [(questions[0], finding) for finding in auditor.audit(reply.text)]
    return Interview(auditor.checked, findings, seconds)
