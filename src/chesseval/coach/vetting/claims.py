"""Confirm a sentence on the board, claim by claim."""

import re
from collections.abc import AsyncIterator, Collection, Iterator
from typing import NamedTuple

import chess

from chesseval.coach.facts.analyst import NEARLY_A_PAWN, Judgement, Outlook
from chesseval.coach.facts.case import CaseFile
from chesseval.coach.facts.material import paying_capture_of, surplus
from chesseval.coach.facts.naming import SQUARE
from chesseval.coach.facts.voice import CLEAR_LEAD, SLIGHT_LEAD
from chesseval.coach.vetting.scene import KIND, NOTATION, PLAYER, THING, Scene, is_legal
from chesseval.toolkit import motifs

BOARD_WORDS = re.compile(
    r"\b(?:not|no|never|nothing|none|cannot|only|without|check(?:s|ed|ing)?|\w*mat(?:e|es|ed|ing)"
    r"|(?:attack|defend|protect|guard|support|target|hit|threat)\w*\b"
    r"(?! (?:the |your )?(?:cent|\w+side))|\w*captur\w+|grab\w*"
    r"|(?:tak(?:e|es|ing|en)|took)(?! (?:\w+ )?(?:space|control|part|time|care))"
    r"|pin(?:s|ned|ning)?|fork\w*|skewer\w*|trap\w*|stuck|block\w*|hang\w*|free|loose|safe"
    r"|un(?:defended|protected|guarded)|danger|open|doubled|isolated|passed|backward|castled"
    r"|\w*legal|forced|extra|win\w*|won|los[eit]\w*|drop\w*|blunder\w*|mistake|best"
    rf"|(?:up|down)(?= (?:an?|two|the ex|mat))|(?:(?<=pawn )|(?<=piece )|(?<=rook ))(?:up|down)"
    rf"|ahead|behind|equal|even|promot\w+|gambit|defen[cs]e)\b|n['’]t\b|{SQUARE}",
    re.I,
)
"""Each says something that the board could refute, so a claim that holds must account for it."""

_PRAISE = re.compile(
    r"\b(?:best|good|great|strong|excellent|fine|right|solid|recommend|should)\b", re.I
)
_BLAME = re.compile(
    r"\b(?:blunder\w*|mistake|bad|poor|terrible|error|los(?:es?|t|ing)|hangs?|drops?|gives? up"
    r"|tempt(?:ing|ed)|disaster|avoid|don['’]t|do not)\b",
    re.I,
)
_MOVING = re.compile(rf"\b(?:tak|captur|castl(?!ed))\w+(?: on {SQUARE})?", re.I)
_BLOCKING = re.compile(r"\bblock\w*(?: the check)?", re.I)
_RELATION = re.compile(
    r"\b(?:(?P<guards>defend|protect|guard|support)|(?P<pins>pin)(?:n|(?=s))|fork|attack|target"
    r"|hitt?|eye|aim(?:s|ed|ing)? at|controll?|captur|tak)(?:e?s|ing|ed|en|e)?\b(?P<by> by\b)?",
    re.I,
)
_BETWEEN = re.compile(r" (?:(?:the|a|an|on|both|weak|important|key) )*")
_AND = re.compile(r"(?: square)?(?:,| and|, and) (?:the )?")
_SAFETY = re.compile(
    r"\b(?:(?P<safe>safe)\b|(?P<loose>hanging|in danger)|(?P<attacked>under attack)"
    r"|un(?:defended|protected|guarded)|not (?:defended|protected))"
)
_STANDING = re.compile(
    rf"\b(?P<who>{PLAYER})(?: are| is|['’]re| stands?| ha(?:s|ve))(?: (?:\w+ly|much|an?|the|now))*"
    r" (?P<how>winning|better|ahead|advantage|losing|lost|worse|behind)\b"
    r"(?! (?:an?|the|your|in development|off)\b)"
    r"|\b(?:position|game) is (?:\w+ly |about |still )?(?:equal|even|balanced|level)\b",
    re.I,
)
_MATERIAL = re.compile(
    rf"\b(?P<who>{PLAYER})(?: are| is|['’]re)(?: now)? "
    rf"(?:(?P<how>up|down) an? (?P<kind>{KIND}|piece)"
    rf"|an? (?P<what>{KIND}|piece) (?P<way>up|down))"
    r"|\bmaterial is (?:equal|even|level)\b",
    re.I,
)
_OUTCOME = re.compile(
    r"\b(?:(?P<wins>win|won)|los[eit]|hang|drop|gives? up)\w* (?:material|(?:an?|the|your|his|her"
    rf"|their|\w+['’]s)(?: free| whole)? (?P<kind>{KIND}|piece))(?: for (?:nothing|free))?"
    r"|(?:(?:threat|forc)\w* )?\b(?P<mate>(?:check)?mate)\b(?! in)",
    re.I,
)
_CHECK = re.compile(r"\b(?:(?:gives?|giving|with) check|(?P<now>is|are|re) in check)\b")
_OPEN_FILE = re.compile(r"\bopen ([a-h])-file|\b([a-h])-file is open")


class Claim(NamedTuple):
    """Some words of a sentence, and whether the board bears them out."""

    span: tuple[int, int]
    holds: bool


async def is_confirmed(sentence: str, case: CaseFile, in_lines: Collection[int]) -> bool:
    """Whether it claims something, all of that holds, and nothing in it is left unchecked.

    :param in_lines: where the moves begin that the trace checks have replayed.
    """
    scene = await Scene.of(sentence, case)
    claims = [
        claim
        for check in (_relations, _placements, _safety, _pawns, _material, _checks, _open_files)
        for claim in check(scene)
    ]
    claims += [claim async for claim in _standings(scene)]
    claims += [claim async for claim in _outcomes(scene)]
    claims += _verdict(scene)
    covered = {at for claim in claims for at in range(*claim.span)}
    for move in NOTATION.finditer(sentence):
        if move.start() not in covered:
            is_playable = any(is_legal(move[0], board) for board in scene.boards)
            goes_on = scene.judged is not None and move.start() in in_lines
            claims.append(Claim(move.span(), is_playable or goes_on))
            covered.update(range(*move.span()))
    is_whole = all(word.start() in covered for word in BOARD_WORDS.finditer(sentence))
    return bool(covered) and is_whole and all(claim.holds for claim in claims)


def _verdict(scene: Scene) -> Iterator[Claim]:
    """Check praise and blame: a mistake may be named only as one, and a sound move never."""
    judged, text = scene.judged, scene.text
    if judged is None:
        return
    praise, blame = list(_PRAISE.finditer(text)), list(_BLAME.finditer(text))
    is_known = scene.case.discussed == (judged.board, judged.move)
    is_reply = judged.board.turn != scene.case.side and not (praise or blame)
    if judged.is_flawed:
        holds = (bool(blame) or is_known or is_reply) and not praise
    else:
        holds = not blame and (judged.is_best or "best" not in text.lower())
    words = [*praise, *blame, *_MOVING.finditer(text)]
    if _blocks(judged):
        words += _BLOCKING.finditer(text)
    target = re.search(rf"\bto {chess.square_name(judged.move.to_square)}", text)
    yield Claim(target.span() if target else (0, 0), holds)
    yield from (Claim(word.span(), holds) for word in words)


def _blocks(judged: Judgement) -> bool:
    board, move = judged.board, judged.move
    return (
        board.is_check()
        and move.from_square != board.king(board.turn)
        and not board.is_capture(move)
    )


def _placements(scene: Scene) -> Iterator[Claim]:
    """Check words such as "the knight on f3"."""
    for thing in THING.finditer(scene.text):
        for group in filter(thing.group, ("before", "square")):
            yield Claim(thing.span(group), any(scene.squares(thing, b) for b in scene.boards))
        # As in "the pawn that has just landed on g4". Otherwise the square is left unread.
        if thing["bare"] and (piece := _last_piece(scene.text, thing.start())):
            board = scene.case.board
            if scene.squares(piece, board) & scene.squares(thing, board):
                yield Claim(thing.span(), holds=True)


def _pawns(scene: Scene) -> Iterator[Claim]:
    """Check that a pawn is isolated, doubled or passed, as it is called."""
    board = scene.case.board
    for found in re.finditer(r"\b(?:is|are) (?:an? )?(isolated|doubled|passed)\b", scene.text):
        piece = _last_piece(scene.text, found.start())
        pawns = scene.squares(piece, board) & board.pawns if piece else chess.SquareSet()
        holds = all(_is_pawn_so(board, pawn, found[1]) for pawn in pawns)
        yield Claim(found.span(), bool(pawns) and holds)


def _is_pawn_so(board: chess.Board, pawn: chess.Square, word: str) -> bool:
    if word == "doubled":
        own = board.pieces(chess.PAWN, bool(board.color_at(pawn)))
        return len(own & chess.BB_FILES[chess.square_file(pawn)]) > 1
    others = motifs.pawns_in_the_way if word == "passed" else motifs.neighbouring_pawns
    return not others(board, pawn)


def _relations(scene: Scene) -> Iterator[Claim]:
    """Check words such as "the knight defends e5" or "d4 attacks the bishop and the pawn"."""
    text = scene.text
    for verb in _RELATION.finditer(text):
        objects, gap = [], _BETWEEN.match(text, verb.end())
        while gap and (thing := THING.match(text, gap.end())):
            objects.append(thing)
            gap = _AND.match(text, thing.end())
        subject = _last_piece(text, verb.start())
        is_the_move = scene.judged and not subject and verb[0].lower().startswith(("tak", "captur"))
        if objects and not is_the_move:
            holds = any(_relates(scene, b, verb, subject, objects) for b in scene.boards)
            yield Claim(verb.span(), holds)
            yield from (Claim(each.span(), holds) for each in objects if each["bare"])


def _relates(
    scene: Scene,
    board: chess.Board,
    verb: re.Match[str],
    subject: re.Match[str] | None,
    objects: list[re.Match[str]],
) -> bool:
    """Whether one piece that fits the subject does to every object what the verb says."""

    def acts(one: chess.Square, other: chess.Square) -> bool:
        actor, target = (other, one) if verb["by"] else (one, other)
        side, owner = board.color_at(actor), board.color_at(target)
        is_fit = owner is None or (owner == side) == bool(verb["guards"])
        is_pinned = not verb["pins"] or (owner is not None and board.is_pinned(owner, target))
        return target in board.attacks(actor) and is_fit and is_pinned

    subjects = scene.squares(subject, board) if subject else chess.SquareSet()
    if not subject and scene.judged and board is scene.boards[-1]:
        subjects = chess.SquareSet([scene.judged.move.to_square])
    return any(
        all(any(acts(one, at) for at in scene.squares(each, board)) for each in objects)
        for one in subjects
    )


def _safety(scene: Scene) -> Iterator[Claim]:
    """Check that a piece is safe, hanging, attacked or undefended, as it is called."""
    for found in _SAFETY.finditer(scene.text):
        if piece := _last_piece(scene.text, found.start(), may_span=True):
            places = ((board, at) for board in scene.boards for at in scene.squares(piece, board))
            yield Claim(found.span(), any(_is_so(found, *place) for place in places))


def _is_so(found: re.Match[str], board: chess.Board, square: chess.Square) -> bool:
    side = bool(board.color_at(square))
    if found["attacked"]:
        return board.is_attacked_by(not side, square)
    if found["safe"] or found["loose"]:
        return bool(paying_capture_of(board, square)) == bool(found["loose"])
    return not board.is_attacked_by(side, square)


def _material(scene: Scene) -> Iterator[Claim]:
    """Check words such as "you are a pawn up"."""
    for found in _MATERIAL.finditer(scene.text):
        lead = surplus(scene.case.board, scene.side_of(found["who"] or "you"))
        if kind := found["kind"] or found["what"]:
            is_up = (found["how"] or found["way"]).lower() == "up"
            yield Claim(found.span(), _includes(lead.more if is_up else lead.fewer, kind))
        else:
            yield Claim(found.span(), holds=not lead.points)


def _checks(scene: Scene) -> Iterator[Claim]:
    for found in _CHECK.finditer(scene.text):
        board = scene.case.board if found["now"] or not scene.judged else scene.boards[-1]
        yield Claim(found.span(), board.is_check())


def _open_files(scene: Scene) -> Iterator[Claim]:
    for found in _OPEN_FILE.finditer(scene.text):
        file = chess.BB_FILES[chess.FILE_NAMES.index(found[1] or found[2])]
        yield Claim(found.span(), any(not each.pawns & file for each in scene.boards))


async def _standings(scene: Scene) -> AsyncIterator[Claim]:
    """Check who is said to stand better, by the engine."""
    for found in _STANDING.finditer(scene.text):
        outlook = (
            scene.judged.played if scene.judged else await scene.case.analyst.best(scene.case.board)
        )
        if not found["who"]:
            yield Claim(found.span(), abs(outlook.score(chess.WHITE)) < NEARLY_A_PAWN)
            continue
        side, how = scene.side_of(found["who"]), found["how"].lower()
        leader = side if how in ("winning", "better", "ahead", "advantage") else not side
        is_strong = re.search("winning|losing|lost|much|clearly", found[0], re.I)
        least = CLEAR_LEAD if is_strong else SLIGHT_LEAD
        yield Claim(found.span(), outlook.score(leader) >= least)


async def _outcomes(scene: Scene) -> AsyncIterator[Claim]:
    """Check that a piece is won or lost, or mate is given, in the engine's line."""
    for found in _OUTCOME.finditer(scene.text):
        players = re.findall(rf"\b{PLAYER}\b(?!['’]s)", scene.text[: found.start()], re.I)
        mover = scene.judged.board.turn if scene.judged else scene.case.side
        side = scene.side_of(players[-1]) if players else mover
        is_given = found["mate"] and not re.search(r"\ballow", scene.text)
        winner = side if found["wins"] or is_given else not side
        outlooks = await _outlooks(scene, winner)
        if found["mate"]:
            yield Claim(found.span(), any(each.mate_by(winner) for each in outlooks))
            continue
        gains = filter(None, (each.gain_by(winner) for each in outlooks))
        yield Claim(found.span(), any(_includes(g.surplus.more, found["kind"]) for g in gains))


async def _outlooks(scene: Scene, winner: chess.Color) -> list[Outlook]:
    case = scene.case
    if scene.judged:
        return [scene.judged.played]
    found = [await case.analyst.threat(case.board, winner)]
    if case.discussed:
        found.append((await case.analyst.judge(*case.discussed)).played)
    return [each for each in found if each]


def _includes(kinds: tuple[chess.PieceType, ...], word: str | None) -> bool:
    """Whether some pieces include what a word names. With no word, any piece will do."""
    names = set(map(chess.piece_name, kinds))
    if word is None:
        return bool(names)
    fitting = {"knight", "bishop"} if word.lower() == "piece" else {word.lower()}
    return bool(names & fitting)


def _last_piece(text: str, end: int, *, may_span: bool = False) -> re.Match[str] | None:
    """Return the piece that is named last before a place, unless a move is named after it."""
    things = (each for each in THING.finditer(text) if each["kind"])
    before = [each for each in things if (each.start() if may_span else each.end()) <= end]
    return before[-1] if before and not NOTATION.search(text, before[-1].end(), end) else None
