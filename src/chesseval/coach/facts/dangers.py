"""Answer what is threatened, and whether a piece is safe."""

from itertools import filterfalse

import chess

from chesseval.coach.facts.analyst import Outlook
from chesseval.coach.facts.case import CaseFile, Layers
from chesseval.coach.facts.effects import attacks
from chesseval.coach.facts.material import paying_capture_of, paying_captures, with_turn
from chesseval.coach.facts.naming import named_pieces
from chesseval.coach.facts.voice import Voice, listed, sentence
from chesseval.toolkit import motifs

MOST_PIECES = 3
UNCLEAR = "What taking it would gain is not clear, so keep an eye on it."


async def threats(case: CaseFile) -> Layers:
    """Give the opponent's threat and the person's own, and then what they rest on."""
    theirs = await case.analyst.threat(case.board, not case.side)
    ours = await case.analyst.threat(case.board, case.side)
    said = in_check(case.voice, case.board) or ([] if theirs else [no_threat(case, not case.side)])
    for threat in filter(None, (theirs, ours)):
        said.append(threatened(case, threat))
    yield said + case.caveats
    causes = [cause(case.voice, each.board, each.moves[0]) for each in (theirs, ours) if each]
    yield [*map(sentence, filter(None, causes)), *pins(case.voice, case.board)]
    yield _under_attack(case, case.side)


async def safety(case: CaseFile) -> Layers:
    """Say whether the piece that the question names is safe, or else whether anything hangs."""
    named = named_pieces(case.question, case.board, case.side)
    if named is None:
        yield await _hanging(case) + case.caveats
        yield _under_attack(case, case.side) + pins(case.voice, case.board)
        return
    board, (squares, name) = case.board, named
    if not squares:
        yield [f"There is no {name}."]
        return
    owner = bool(board.color_at(min(squares)))
    # Of eight pawns, only those under attack are worth a sentence.
    attacked = [square for square in squares if board.is_attacked_by(not owner, square)]
    shown = list(squares) if len(squares) <= 2 else attacked[:MOST_PIECES]
    said = [each for square in shown for each in await _safety_of(case, square)]
    said = said or [sentence(f"none of {case.voice.whose(owner)} {name.split()[1]}s is attacked")]
    yield said + case.caveats
    threat = await case.analyst.threat(board, not owner)
    said = [
        sentence(f"{case.voice.piece(board, square)} is {_defence_of(case.voice, board, square)}")
        for square in shown
        if square not in attacked and board.piece_type_at(square) != chess.KING
    ]
    calm = in_check(case.voice, board) or [no_threat(case, not owner)]
    yield said + ([threatened(case, threat)] if threat else calm)


def in_check(voice: Voice, board: chess.Board) -> list[str]:
    if not board.is_check():
        return []
    checkers = voice.pieces(board, board.checkers())
    return [sentence(f"{voice.whose(board.turn)} king is in check from {checkers}")]


def threatened(case: CaseFile, threat: Outlook) -> str:
    """Say what a side can do with its move, or would do if it had one."""
    voice, side = case.voice, threat.board.turn
    if side == case.board.turn:
        return sentence(f"{voice.who(side)} can now {voice.prize(threat, side)}")
    return sentence(f"{voice.does(side, 'threaten', 'threatens')} to {voice.prize(threat, side)}")


def no_threat(case: CaseFile, side: chess.Color) -> str:
    return _exposed(case, side) or f"I see no direct threat from {case.voice.who(side)}."


def _exposed(case: CaseFile, enemy: chess.Color) -> str:
    """Name a piece that could be taken, where the engine's line shows no clear gain in that."""
    start = with_turn(case.board, enemy)
    capture = next(filterfalse(start.is_en_passant, paying_captures(start)), None)
    if capture is None:
        return ""
    return f"{sentence(_attack_on(case.voice, case.board, capture.to_square))} {UNCLEAR}"


def cause(voice: Voice, board: chess.Board, move: chess.Move) -> str:
    """Say in a clause what makes a move work, if one can."""
    if move in paying_captures(board) and not board.is_en_passant(move):
        return _attack_on(voice, board, move.to_square)
    done = [] if board.gives_checkmate(move) else attacks(board, move)
    return f"the move {board.san(move)} {listed(done)}" if done else ""


def pins(voice: Voice, board: chess.Board) -> list[str]:
    return [
        sentence(f"{voice.piece(board, front)} is pinned to the king by {voice.piece(board, by)}")
        for by, front, _ in motifs.pins(board)
    ]


async def _safety_of(case: CaseFile, square: chess.Square) -> list[str]:
    board, voice = case.board, case.voice
    piece, enemy = voice.piece(board, square), not board.color_at(square)
    if board.piece_type_at(square) == chess.KING:
        if board.is_check() and board.turn != enemy:
            return in_check(voice, board)
        threat = await case.analyst.threat(board, enemy)
        if threat and threat.aims_at_mate(enemy):
            return [sentence(f"{piece} is in danger"), threatened(case, threat)]
        return [sentence(f"{piece} is not in check, and I see no threat of checkmate")]
    is_attacked = board.is_attacked_by(enemy, square)
    details = [sentence(_attack_on(voice, board, square))] if is_attacked else []
    if board.is_check() and board.turn != enemy:
        return (details or [sentence(f"{piece} is not attacked")]) + in_check(voice, board)
    if danger := await _danger_to(case, square):
        return [sentence(f"{piece} is in danger"), *details, threatened(case, danger)]
    if not is_attacked:
        return [sentence(f"{piece} is safe for now: nothing attacks it")]
    if paying_capture_of(board, square):
        return [*details, UNCLEAR]
    return [*details, f"I see no way for {voice.who(enemy)} to gain by taking it now."]


async def _danger_to(case: CaseFile, square: chess.Square) -> Outlook | None:
    """Return a line in which the enemy gains by taking this piece, now or in a few moves."""
    enemy = not case.board.color_at(square)
    capture = paying_capture_of(case.board, square)
    if capture and (won := await case.analyst.winning_capture(case.board, capture, enemy)):
        return won
    threat = await case.analyst.threat(case.board, enemy)
    return threat if threat and _falls(threat, square) else None


def _falls(threat: Outlook, square: chess.Square) -> bool:
    """Whether the piece is part of what the line wins, wherever it has run to."""
    gain = threat.gain_by(threat.board.turn)
    if not (gain and threat.board.piece_type_at(square) in gain.surplus.more):
        return bool(threat.mate) and threat.moves[0].to_square == square
    for move in gain.moves:
        if move.to_square == square:
            return True
        square = move.to_square if move.from_square == square else square
    return False


async def _hanging(case: CaseFile) -> list[str]:
    """Say what hangs on either side. A side that is in check has that to deal with first."""
    said = in_check(case.voice, case.board)
    for owner in (case.side, not case.side):
        if not (case.board.is_check() and case.board.turn == owner):
            said += await _hanging_pieces(case, owner)
    return said


async def _hanging_pieces(case: CaseFile, owner: chess.Color) -> list[str]:
    board, enemy = case.board, not owner
    start, said = with_turn(board, enemy), []
    best_captures: dict[chess.Square, chess.Move] = {}
    for capture in filterfalse(start.is_en_passant, paying_captures(start)):
        best_captures.setdefault(capture.to_square, capture)
    for square, capture in list(best_captures.items())[:MOST_PIECES]:
        if won := await case.analyst.winning_capture(board, capture, enemy):
            said += [sentence(_attack_on(case.voice, board, square)), threatened(case, won)]
    if said:
        return said
    if threat := await case.analyst.threat(board, enemy):
        return [threatened(case, threat)]
    whose = "yours" if owner == case.side else case.voice.whose(owner)
    return [_exposed(case, enemy) or f"I see nothing of {whose} that hangs."]


def _under_attack(case: CaseFile, owner: chess.Color) -> list[str]:
    board = case.board
    pieces = chess.SquareSet(board.occupied_co[owner] & ~board.kings)
    squares = [square for square in pieces if board.is_attacked_by(not owner, square)]
    squares.sort(key=lambda square: -motifs.value_at(board, square))
    said = [sentence(_attack_on(case.voice, board, square)) for square in squares[:MOST_PIECES]]
    if said or board.is_check():
        return said
    return [sentence(f"none of {case.voice.whose(owner)} pieces is attacked")]


def _attack_on(voice: Voice, board: chess.Board, square: chess.Square) -> str:
    attackers = voice.pieces(board, board.attackers(not board.color_at(square), square))
    defence = _defence_of(voice, board, square)
    return f"{voice.piece(board, square)} is attacked by {attackers}, and is {defence}"


def _defence_of(voice: Voice, board: chess.Board, square: chess.Square) -> str:
    defenders = board.attackers(bool(board.color_at(square)), square)
    return f"defended by {voice.pieces(board, defenders)}" if defenders else "not defended"
