"""Answer what to play: outright, as a hint, or where there is a tactic."""

import chess

from chesseval.coach.facts.analyst import NEARLY_A_PAWN, Outlook
from chesseval.coach.facts.case import NO_ENGINE, CaseFile, Layers
from chesseval.coach.facts.dangers import cause, in_check, pins, threatened
from chesseval.coach.facts.effects import attacks, explain
from chesseval.coach.facts.material import even_trade
from chesseval.coach.facts.plans import aims
from chesseval.coach.facts.voice import Voice, mate_in, material, name_at, sentence, winning

_MOTIFS = {
    "forks": "Look for a fork: one move that attacks two pieces at once.",
    "skewers": "Look for a skewer: attack a big piece that has another behind it.",
    "pins": "Look for a pin: attack a piece that stands in front of its king.",
    "uncovers": "Look for a move that opens the line of another piece.",
}


async def best_move(case: CaseFile) -> Layers:
    """Recommend a move. The deeper layers give its reason, and then the next best."""
    board, voice = case.board, case.voice
    best = await case.analyst.best(board)
    if not best.moves:
        threat = await case.analyst.threat(board, not board.turn)
        urgent = [threatened(case, threat)] if threat else in_check(voice, board)
        yield [NO_ENGINE, "I recommend no move.", *(urgent or aims(case)[:2])]
        return
    move = best.moves[0]
    case.recommended, case.chosen_by = (board, move), "engine" if case.has_engine else "board"
    opening = f"I recommend {board.san(move)}."
    if board.turn != case.side:
        opening = f"It is {voice.whose(board.turn)} move, and the best is {board.san(move)}."
    said = [opening, explain(board, move), *merit(voice, best)]
    if not case.has_engine:
        yield [*said, NO_ENGINE]
        return
    if aim := await _threat_that_is_met(case, best):
        said.append(f"It deals with {voice.whose(not board.turn)} threat to {aim}.")
    yield said
    reason = cause(voice, board, move) if board.is_capture(move) else ""
    yield [
        sentence(reason) if reason else "",
        voice.expected(best),
        sentence(voice.standing(best)) if not board.gives_checkmate(move) else "",
    ]
    others = [line for line in await case.analyst.best_few(board, 2) if line.moves[0] != move]
    if others:
        other = others[0]
        yield [
            f"The next best move is {board.san(other.moves[0])}.",
            explain(board, other.moves[0]),
            f"After it, {voice.standing(other)}.",
        ]


async def hint(case: CaseFile) -> Layers:
    """Lead towards the best move in steps, and never name it."""
    board, voice, mover = case.board, case.voice, case.board.turn
    best = await case.analyst.best(board)
    said = [] if mover == case.side else [f"It is {voice.whose(mover)} move."]
    said += in_check(voice, board)
    if not best.moves:
        threat = await case.analyst.threat(board, not mover)
        yield [*said, *([threatened(case, threat)] if threat else aims(case)[:2]), NO_ENGINE]
        return
    move = best.moves[0]
    piece = f"The move that I have in mind is a {name_at(board, move.from_square)} move."
    if moves := best.mate_by(mover):
        said += [sentence(f"{voice.who(mover)} can force {mate_in(moves)}"), _theme(board, move)]
    elif best.gain_by(mover):
        said += [sentence(f"{voice.who(mover)} can win material"), _theme(board, move)]
    elif threat := await case.analyst.threat(board, not mover):
        aim = "checkmate" if threat.aims_at_mate(not mover) else "to win material"
        said += [sentence(f"{voice.does(not mover, 'threaten', 'threatens')} {aim}"), piece]
    else:
        said += [] if board.is_check() else ["I see nothing to win at once."]
        said += [piece]
    yield said
    yield [f"Look at {voice.piece(board, move.from_square)}."]
    yield ["That was my last hint.", "Ask me for the best move, and I will show it."]


async def tactic(case: CaseFile) -> Layers:
    """Say whether the person can mate or win material."""
    board, voice = case.board, case.voice
    chance = await case.analyst.threat(board, case.side)
    if chance is None:
        nothing = "I see no way for you to force checkmate or win material at once."
        said = [*in_check(voice, board), nothing, *pins(voice, board)]
        yield said + case.caveats
        async for layer in best_move(case):
            yield layer
        return
    move = chance.moves[0]
    case.recommended = (board, move) if board.turn == case.side else None
    yield [threatened(case, chance), explain(chance.board, move)]
    reason = cause(voice, chance.board, move) if chance.board.is_capture(move) else ""
    expected = voice.expected(chance, 8)
    yield [sentence(reason) if reason else "", expected if case.has_engine else ""]


def merit(voice: Voice, line: Outlook) -> list[str]:
    """Say what a sound move wins, or gives up."""
    board, mover = line.board, line.board.turn
    if board.gives_checkmate(line.moves[0]):
        return []
    if line.mate_by(mover):
        return [f"It forces {voice.mate(line)}."]
    if gain := line.gain_by(mover):
        return [f"It {winning(gain, 'wins')}: {voice.line(board, gain.moves)}."]
    if moves := line.mate_by(not mover):
        return [f"Even so, {voice.who(not mover)} can then force {mate_in(moves)}."]
    if loss := line.gain_by(not mover):
        lost = f"{material(loss.surplus)}: {voice.line(board, loss.moves)}"
        return [f"In Stockfish's line it gives up {lost}."]
    return trade(voice, line) if board.is_capture(line.moves[0]) else []


def trade(voice: Voice, line: Outlook) -> list[str]:
    """Say that a line's first capture is an even trade, if it is."""
    moves = even_trade(line.board, line.moves)
    return [f"The trade is even: {voice.line(line.board, moves)}."] if moves else []


async def _threat_that_is_met(case: CaseFile, best: Outlook) -> str:
    """Return the aim of the threat that the best move stops, or an empty string."""
    other = not case.board.turn
    if best.mate or best.points(other) != 0:
        return ""
    threat = await case.analyst.threat(case.board, other)
    is_met = threat and threat.score(other) - best.score(other) >= NEARLY_A_PAWN
    return case.voice.prize(threat, other) if threat and is_met else ""


def _theme(board: chess.Board, move: chess.Move) -> str:
    """Return a hint at the kind of move that this is."""
    verbs = (phrase.split()[0] for phrase in attacks(board, move))
    if motif := next((_MOTIFS[verb] for verb in verbs if verb in _MOTIFS), None):
        return motif
    if board.gives_check(move):
        return "Look at the checks."
    if board.is_capture(move):
        return "Look at the captures, and count the attackers and defenders."
    return "The first move is no check and no capture."
