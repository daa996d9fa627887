"""Check what a move is said to be: which piece's, a capture of what, a check or a mate."""

import re

import chess

from chesseval.traces.check import cues
from chesseval.traces.check.cues import PIECE, SQUARE
from chesseval.traces.check.findings import FaultKind, Mistake
from chesseval.traces.check.ledger import Checker
from chesseval.traces.check.lines import capture_claim, enter_mark
from chesseval.traces.check.pieces import occupant, standing_claim
from chesseval.traces.check.placing import Placed
from chesseval.traces.check.subjects import (
    Thing,
    described_move,
    move_before,
    objects_at,
    subject_at,
)
from chesseval.traces.check.tree import Node

_MARK = re.compile(
    r"\b(?:(?:giv(?:e|es|ing)|deliver(?:s|ing)?|is|be|(?<=')s|with) (?:an? )?"
    r"(?:immediate |discovered |direct )?(?:(?P<mate>(?:check)?mate)|check)\b"
    r"(?! (?:in|threat|next|soon|after|if|idea|from|by)|[?-])"
    r"|(?:checks|checking|would check) the (?:\w+ )?king(?!')|(?<=\()check(?=\)))"
)
_MATING_THREAT = re.compile(rf"threaten(?:s|ing) (?:check)?mate on ({SQUARE})")
_CAPTURE = re.compile(r"\b(?:(?:re)?captur(?:es|ing)|takes|taking)(?: on)?(?= )")
_NO_CAPTURE = re.compile(r" (?:from|to|off|out|away|a long|far|back|further|closer|into|toward)")
"""As in "takes the queen away from the centre"."""
_MOVES_PIECE = re.compile(
    r"\b(?:(?P<frees>develop|bring)(?:s|ing)|mov(?:e|es|ing)"
    r"|(?:retreat|advanc|push|relocat|reposition|centraliz|promot)(?:s|es|ing))"
    rf" (?:the|my|our|a|either) (?:white |black |[a-h]-)?(?P<piece>{PIECE})\b"
    r"(?!'|[ -]?(?:side|pawn))"
)
_INTRO = re.compile(
    r"\W*(?:(?:this|these|it|move|involves?|which|simply|further|would|we|i|just|by)\W+"
    r"|\w+ - term: )*"
)
"""What may stand between a move and the first thing that is said of it."""
_PIECE_MOVES = re.compile(rf"(?P<piece>{PIECE}) (?:moves?|advances|takes|captures|retreats|to)\b")
_CASTLES = re.compile(r"castl(?:es|ing)\b")


class EffectChecker(Checker):
    """Finds the move of which each verb tells, and holds the verb against it."""

    def check(self) -> None:
        self.check_each(_MARK, self._check_mark)
        self.check_each(_MATING_THREAT, self._check_mating_threat)
        self.check_each(_CAPTURE, self._check_victim)
        self.check_each(_MOVES_PIECE, self._check_moved_piece)
        self.check_each(_PIECE_MOVES, self._check_moving_piece)
        self.check_each(_CASTLES, self._check_castling)

    def _tips(self, verb: re.Match[str]) -> list[Node]:
        """Return the positions after the move that is a verb's subject, if a move is."""
        subject = subject_at(self.placer, verb.start())
        return subject.tips if isinstance(subject, Placed) else []

    def _check_mark(self, verb: re.Match[str]) -> None:
        """Check "Re8 gives check", and "Rxf8 is mate"."""
        mark, tips = "#" if verb["mate"] else "+", self._tips(verb)
        if tips and not cues.doubts_mark(self.outline.rest(verb.end()), mark):
            enter_mark(self.ledger, tips, mark, verb.span())

    def _check_mating_threat(self, verb: re.Match[str]) -> None:
        """Check "Qh5 threatens mate on f7"."""
        tips = self._tips(verb)
        if not tips or tips[0].is_check:
            return
        node, claim = tips[0].passed, " ".join((*tips[0].moves, "threatens mate"))
        square = chess.BB_SQUARES[chess.parse_square(verb[1])]
        moves = node.board.generate_legal_moves(to_mask=square)
        if any(node.child(move).bears_out("#") for move in moves):
            self.ledger.holds(claim)
        else:
            reason = f"after {tips[0].san}, no move to {verb[1]} would mate"
            self.ledger.fails(claim, FaultKind.FALSE_MATE, verb.span(), node, reason)

    def _check_victim(self, verb: re.Match[str]) -> None:
        """Check "Bxc6 captures the knight"."""
        thing, tips = next(objects_at(self.words, verb.end()), None), self._tips(verb)
        if not (thing and tips) or _NO_CAPTURE.match(self.words, thing.end):
            return
        node, claim = tips[0], capture_claim(tips[0])
        # "Winning the knight by taking on f6" may tell of a later move, but "takes" does not.
        is_now, last = verb[0].endswith("s"), self.placer.last_before(verb.start())
        is_label = is_now and last and verb.start() - last.end < 15
        if thing.square not in (None, node.move.to_square) and not is_label:
            return
        if any(_captures(tip, thing) for tip in tips):
            self.ledger.holds(claim)
        elif node.victim or thing.square is not None or is_now:
            taken = f"a {chess.piece_name(node.victim)}" if node.victim else "nothing"
            span, reason = (verb.start(), thing.end), f"{node.san} captures {taken}"
            self.ledger.fails(claim, FaultKind.WRONG_VICTIM, span, node.before, reason)

    def _check_moved_piece(self, said: re.Match[str]) -> None:
        """Check "g1f3 develops the bishop"."""
        placed = move_before(self.placer, said.start())
        if not (placed and placed.is_whole and len(placed.run) == 1):
            return
        node = placed.tips[0]
        makes_way = said["frees"] and node.board.piece_type_at(node.move.to_square) == chess.PAWN
        if not makes_way and _INTRO.fullmatch(self.words[placed.end : said.start()][:80]):
            self._check_mover(placed, said)

    def _check_moving_piece(self, said: re.Match[str]) -> None:
        """Check "g1f3: bishop moves", and "Bishop moves: g1f3"."""
        listed = self.placer.last_before(said.end() + 2)
        if listed and listed.start == said.end() + 2 and self.words[said.end()] == ":":
            self._check_mover(listed, said)
        elif placed := described_move(self.placer, said.start()):
            self._check_mover(placed, said)

    def _check_mover(self, placed: Placed, said: re.Match[str]) -> None:
        if not placed.is_followed or not placed.run[0].move[0].islower():
            return  # A move that names its piece is checked as a move.
        node, piece = placed.readings[0].reached[0], cues.piece_of(said["piece"])
        before, origin = node.before, node.move.from_square
        claim = standing_claim(piece, origin)
        if before.board.piece_type_at(origin) == piece:
            self.ledger.holds(claim)
        elif not before.board.is_castling(node.move):
            reason = f"there is no {claim}: {occupant(before.board, origin)}"
            kind = FaultKind.PHANTOM_PIECE
            self.ledger.fails(claim, kind, said.span(), before, reason, Mistake.PHANTOM_PIECE)

    def _check_castling(self, said: re.Match[str]) -> None:
        """Check "h1g1: castling"."""
        placed = described_move(self.placer, said.start())
        if not placed or not placed.run[0].move[0].islower():
            return
        node = placed.tips[0]
        claim = " ".join((*node.moves, "castles"))
        is_true = node.before.board.is_castling(node.move)
        objection = None if is_true else f"{node.san} is not castling"
        self.ledger.enter(claim, FaultKind.OTHER, said.span(), node.before, objection)


def _captures(node: Node, thing: Thing) -> bool:
    """Whether the move that led here has captured the thing."""
    board = node.before.board
    is_there = bool(node.victim) and node.move.to_square in thing.on(board)
    return is_there or board.is_en_passant(node.move)
