"""Check what a move or a piece is said to attack, defend or pin."""

import re

import chess

from chesseval.board.moves import describe_piece
from chesseval.traces.check.cues import PIECE, SQUARE, SQUARE_PATTERN
from chesseval.traces.check.findings import FaultKind
from chesseval.traces.check.geometry import Action, acts, is_pinned, move_acts
from chesseval.traces.check.ledger import Checker
from chesseval.traces.check.lines import enter_mark
from chesseval.traces.check.outline import Span
from chesseval.traces.check.subjects import Thing, objects_at, subject_at, thing_before
from chesseval.traces.check.tree import Node

_VERBS: dict[Action, str] = {
    "attack": r"(?:attack|fork|hit+)(?:s|ing)|would attack"
    r"|threaten(?:s|ing)?(?: to (?:capture|take|win))?",
    "defend": r"(?:defend|protect|guard)(?:s|ing)|would (?:defend|protect)"
    r"|support(?:s|ing)(?= (?:the|my|our) (?:queen|rook|bishop|knight))",
    "cover": r"cover(?:s|ing)|control(?:s|ling)",
    "pin": r"pins|pinning",
    "bear on": r"(?:putt?|add|appl[iy]|increas)(?:s|es|ing) pressure (?:on|to)"
    r"|(?:target|eye|kick)(?:s|ing)",
}
_ACTIVE = re.compile(rf"\b(?:{'|'.join(f'({verbs})' for verbs in _VERBS.values())})(?= )")
_IS = r" (?:is|are) (?:\w+ly |also |still |now )?"
_PASSIVE = re.compile(rf"{_IS}(?:(?P<attacked>attacked)|defended|protected|guarded|supported) by")
_PINNED = re.compile(rf"{_IS}pinned\b")
_IS_LOOSE = re.compile(rf"{_IS}un(?:defended|protected)\b")
_LOOSE = re.compile(
    rf"un(?:defended|protected)(?= (?:\w+ )?(?:{PIECE} on {SQUARE}|{SQUARE}.{PIECE}))"
)
_NOT_YET = re.compile(
    r",? \(?(?:indirectly|through|later|if|after|next|via|once|with|from|by|in some|soon|in the)"
)


class AttackChecker(Checker):
    """Calls a claim false if it holds in no position that its passage may mean."""

    def check(self) -> None:
        self.check_each(_ACTIVE, self._check_active)
        self.check_each(_PASSIVE, self._check_passive)
        self.check_each(_PINNED, self._check_pinned)
        self.check_each(_IS_LOOSE, self._check_loose)
        self.check_each(_LOOSE, self._check_loose)

    def _enter(self, claim: str, span: Span, node: Node, objection: str | None) -> None:
        self.ledger.enter(claim, FaultKind.FALSE_ATTACK, span, node, objection)

    def _check_active(self, verb: re.Match[str]) -> None:
        """Check "Bg5 attacks the knight", and "the rook on e1 defends e4"."""
        action = next(action for action, words in zip(_VERBS, verb.groups(), strict=True) if words)
        things = list(objects_at(self.words, verb.end()))
        if action == "pin":  # A second object is what stands behind the first.
            things = things[:1]
        subject = subject_at(self.placer, verb.start()) if things else None
        for thing in things:
            is_vague = thing.square is None and action == "cover"
            # "Protecting the king" is seldom meant to the letter, and "threatens e5" is a move.
            is_vague |= thing.piece == chess.KING and action != "attack"
            is_vague |= thing.piece is None and (action == "bear on" or "threaten" in verb[0])
            span = verb.start() if thing is things[0] else thing.start, thing.end
            if is_vague or _NOT_YET.match(self.words, thing.end):
                continue
            if isinstance(subject, Thing):
                self._check_piece_acts(subject, action, thing, span)
            elif subject and subject.tips:
                self._check_move_acts(subject.tips, action, thing, span)

    def _check_passive(self, verb: re.Match[str]) -> None:
        """Check "the pawn on e5 is defended by the knight"."""
        thing = thing_before(self.words, verb.start())
        actors = list(objects_at(self.words, verb.end()))
        if not thing or len(actors) != 1 or not actors[0].piece:
            return
        if thing.square is not None or not self.placer.is_lost(verb.start()):
            action: Action = "attack" if verb["attacked"] else "defend"
            self._check_piece_acts(actors[0], action, thing, (thing.start, actors[0].end))

    def _check_move_acts(self, tips: list[Node], action: Action, thing: Thing, span: Span) -> None:
        node, square = tips[0], tips[0].move.to_square
        owner = _owner_of_target(action, node.before.board.turn)
        targets = [(tip, target) for tip in tips for target in thing.on(tip.board, owner)]
        is_phantom = not targets and thing.square is not None  # That is a claim of its own.
        is_in_the_move = thing.piece in (node.board.piece_type_at(square), node.victim)
        if is_phantom or thing.square == square or (is_in_the_move and not targets):
            return
        is_true = any(move_acts(action, tip, target) for tip, target in targets)
        if thing.piece == chess.KING and not is_true:
            enter_mark(self.ledger, tips, "+", span)
        else:
            claim = f"{describe_piece(node.board, square)} acts on {thing}"
            objection = None if is_true else f"{node.san} does not {action} {thing}"
            self._enter(claim, span, node, objection)

    def _check_piece_acts(self, actor: Thing, action: Action, thing: Thing, span: Span) -> None:
        nodes = self.placer.scene(span[0])
        if actor.square is None:  # It is any piece of the kind, wherever the text has had one.
            lead = self.outline.lead_in(actor.start)[-30:]
            # As in "From g7, the bishop attacks".
            is_elsewhere = actor.start < span[0] and SQUARE_PATTERN.search(lead)
            if is_elsewhere or self.placer.is_lost(span[0]):
                return
            nodes += self.placer.recent()
        first = None
        for node in nodes:
            for square in actor.on(node.board):
                owner = _owner_of_target(action, bool(node.board.color_at(square)))
                for target in thing.on(node.board, owner) - chess.BB_SQUARES[square]:
                    name = describe_piece(node.board, square)
                    if acts(action, node, square, target):
                        self.ledger.holds(f"{name} acts on {thing}")
                        return
                    first = first or (name, node)
        if first:
            name, node = first
            self._enter(f"{name} acts on {thing}", span, node, f"{name} does not {action} {thing}")

    def _check_pinned(self, verb: re.Match[str]) -> None:
        thing = thing_before(self.words, verb.start())
        if thing and thing.square is not None and (nodes := self._positions_with(thing)):
            is_true = any(is_pinned(node.board, thing.square) for node in nodes)
            name = describe_piece(nodes[0].board, thing.square)
            objection = None if is_true else f"{name} is not pinned"
            self._enter(f"{thing} is pinned", (thing.start, verb.end()), nodes[0], objection)

    def _check_loose(self, said: re.Match[str]) -> None:
        """Check "the pawn on e5 is undefended", and "the undefended pawn on e5"."""
        if said.re is _LOOSE:
            thing = next(objects_at(self.words, said.end()), None)
        else:
            thing = thing_before(self.words, said.start())
        if not thing or thing.square is None or not (nodes := self._positions_with(thing)):
            return
        square, board = thing.square, nodes[0].board
        guards = [node.board.attackers(bool(node.board.color_at(square)), square) for node in nodes]
        objection = None
        if all(guards):
            guard = describe_piece(board, guards[0].pop())
            objection = f"{describe_piece(board, square)} is defended by {guard}"
        span = min(said.start(), thing.start), max(said.end(), thing.end)
        self._enter(f"{chess.square_name(square)} is undefended", span, nodes[0], objection)

    def _positions_with(self, thing: Thing) -> list[Node]:
        """Return the positions that a passage may mean, and in which its piece is there."""
        nodes = [] if self.placer.is_lost(thing.start) else self.placer.scene(thing.start)
        return [node for node in nodes if thing.on(node.board) & node.board.occupied]


def _owner_of_target(action: Action, actor: chess.Color) -> chess.Color:
    """Return whose piece is meant. A side defends its own, and does all else to the other's."""
    return actor if action == "defend" else not actor
