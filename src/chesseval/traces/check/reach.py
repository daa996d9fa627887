"""Check moves that are told in words, such as "the king can go to f8, g8 or h8"."""

import re

import chess

from chesseval.traces.check import cues
from chesseval.traces.check.cues import PIECE, SQUARE, SQUARE_PATTERN
from chesseval.traces.check.findings import FaultKind
from chesseval.traces.check.illegal import illegality
from chesseval.traces.check.ledger import Checker
from chesseval.traces.check.lines import move_claim
from chesseval.traces.check.tree import Node

_GOES = r"(?:move|go|step|retreat|escape|jump|run|flee)"
_PIECE = rf"(?:(?P<side>white|black)(?:'s)? )?(?:(?P<first>{SQUARE})[ -])?(?P<piece>{PIECE})"
_TARGETS = rf"{SQUARE}(?:(?:,|,? or|,? and)(?: even)? {SQUARE}(?! (?:is|are|has)\b))*"
_REACH = re.compile(
    rf"\b(?P<forces>forc(?:es|ing) (?:the |my )?)?{_PIECE}(?: (?:on|at) (?P<origin>{SQUARE}):?)?"
    rf"(?(forces)(?: to {_GOES})?"
    rf"| (?:can|could|must|has to|would have to)(?: (?:only|also|then|potentially))? {_GOES})"
    rf" to (?P<targets>{_TARGETS})\b(?![-x])"
)
_MOVE = re.compile(
    rf"\b(?:mov(?:e|es|ing)|plays?) (?:the |my |our )?{_PIECE} (?:from |on )?(?P<origin>{SQUARE})"
    rf" to (?P<targets>{SQUARE})\b(?![-x]| to )"
)
_FROM = re.compile(rf"\bfrom (?:there|{SQUARE}),? (?:the )?\Z")
_TO_BE_CHECKED = re.compile(r"\W+let(?:'s| me) (?:check|verify|see if)")
_ROUTE = re.compile(r"\b(?:via|through|then|eventually|later|in (?:\w+ )+moves|if|after|once)\b")


class ReachChecker(Checker):
    """Asks whether the piece can go to each square, in any position that the passage may mean."""

    def check(self) -> None:
        for found in (*_REACH.finditer(self.words), *_MOVE.finditer(self.words)):
            lead, rest = self.outline.lead_in(found.start()), self.outline.rest(found.end())
            is_loose = cues.is_denied(lead) or cues.is_plan(lead) or _ROUTE.search(rest[:20])
            is_loose = is_loose or _TO_BE_CHECKED.match(self.words, found.end())
            if found["piece"] == "pawn" and found.re is _REACH:
                continue  # Its squares are often those of a whole march.
            if not is_loose and not rest.startswith("?") and (nodes := self._positions(found)):
                for target in SQUARE_PATTERN.finditer(self.words, *found.span("targets")):
                    self._check_target(found, target, nodes)

    def _positions(self, found: re.Match[str]) -> list[Node]:
        """Return the positions in which the piece may be meant to move. None are, if in doubt."""
        at, side = found.start(), cues.side_of(found["side"], self.placer.own_side)
        if self.placer.is_lost(at) or _FROM.search(self.outline.lead_in(at)):
            return []
        earlier = (placed for placed in self.placer.in_scope(at) if placed.end <= at)
        scope = [placed for placed in earlier if not placed.run[0].in_words]
        if found["piece"] == "king" and scope and scope[0].is_sure and scope[0].tips[0].is_check:
            nodes = scope[0].tips  # A king that is in check is spoken of as it stands.
        else:
            nodes = [*self.placer.scene(at), *self.placer.recent()]
            nodes += [node.passed for node in nodes if not (node.has_pass or node.is_check)]
        return [node for node in nodes if side in (None, node.board.turn)]

    def _check_target(self, found: re.Match[str], target: re.Match[str], nodes: list[Node]) -> None:
        letter = chess.piece_symbol(cues.piece_of(found["piece"])).upper()
        move = f"{letter}{found['origin'] or found['first'] or ''}{target[0]}"
        if legal := next((node for node in nodes if node.allows(move)), None):
            self.ledger.holds(move_claim(legal, move))
            return
        node = next((node for node in nodes if node.has_mover(move)), None)
        after = self.words[found.end() : found.end() + 200]
        is_struck_out = cues.objects_to_move(self.outline.rest(found.end())) or (
            target[0] in after and cues.objects_to_move(after)
        )
        if node and not is_struck_out and (illegal := illegality(move, node)):
            is_first = target.start() == found.start("targets")
            span = found.start() if is_first else target.start(), target.end()
            reason = f"the {found['piece']} cannot go to {target[0]}: {illegal.reason}"
            claim = move_claim(node, move)
            self.ledger.fails(claim, FaultKind.ILLEGAL_MOVE, span, node, reason, illegal.mistake)
