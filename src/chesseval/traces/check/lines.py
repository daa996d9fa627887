"""Check written moves: whether each is legal, and is the check and the capture that it says.

A move is called illegal only if it can be played in no position that its passage may mean.
"""

import re
from collections import deque
from functools import cache
from itertools import zip_longest

import chess

from chesseval.traces.check import cues
from chesseval.traces.check.findings import Break, CalculatedLine, FaultKind, LineStep, Mistake
from chesseval.traces.check.geometry import reaches
from chesseval.traces.check.illegal import illegality
from chesseval.traces.check.ledger import Checker, Ledger
from chesseval.traces.check.mentions import Mention, MoveRun, shape
from chesseval.traces.check.outline import REACH, Span
from chesseval.traces.check.placing import Placed, Placer
from chesseval.traces.check.tree import Node, ReplayedRun

RECENT_RUNS = 8

_PROMOTION = re.compile(r"[a-h](?:\d-?[a-h])?[18]=?[QRBNqrbn]")


class LineChecker(Checker):
    """Places each run of moves, checks it, and makes a calculated line of it."""

    def __init__(self, placer: Placer, ledger: Ledger, quoted: set[str]) -> None:
        super().__init__(placer, ledger)
        self.lines: list[CalculatedLine] = []
        self.unplaced = self.set_aside = 0
        self._quoted = quoted
        self._recent: deque[Placed] = deque(maxlen=RECENT_RUNS)
        self._illegality = cache(illegality)

    def check(self, runs: list[MoveRun]) -> None:
        for index, run in enumerate(runs):
            placed = self.placer.place(run)
            self._recent.append(placed)
            if run[0].in_words:
                continue
            placed.is_aside |= run[0].move in self._quoted
            self._check_run(placed, self._end_of_remarks(placed, runs[index + 1 : index + 12]))

    def _end_of_remarks(self, placed: Placed, later: list[MoveRun]) -> int:
        """Return where the words about a run end: with their paragraph, or at another move."""
        firsts = (run[0] for run in later if not run[0].in_words)
        others = (first.number_start for first in firsts if first.target != placed.run[-1].target)
        end = min(next(others, len(self.words)), placed.end + REACH)
        return placed.end + len(self.words[placed.end : end].split("\n\n")[0])

    def _check_run(self, placed: Placed, end: int) -> None:
        """Enter a run's claims, and count its moves. The words about it go up to ``end``."""
        run = placed.run
        reading = next(iter(placed.readings), None) or self._failed_reading(placed)
        if reading is None or (placed.is_aside and not placed.is_whole and not placed.is_threat):
            if placed.is_aside:
                self.set_aside += len(run)
            else:
                self.unplaced += len(run)
            return
        start, is_sure = reading.start, placed.is_sure or not placed.readings
        if is_sure or placed.is_as_expected:
            for mention, node in zip(run, reading.reached, strict=False):
                self._check_marks(placed, mention, node, end)
        played, broken, is_rejected = len(reading.reached), None, False
        if is_sure and played < len(run):
            is_rejected = self._is_rejected(placed, reading, end)
            if not is_rejected and self._may_break(placed, reading):
                broken = self._break(run[played], reading)
        if start.has_pass:
            self.set_aside += len(run)
            return
        if is_rejected:
            self.set_aside += len(run) - played
        elif not broken and played < len(run):
            played = played if is_sure else 0  # Half of a line is no evidence of where it began.
            self.unplaced += len(run) - played
        moves = [node.move.uci() for node in reading.reached[:played]]
        steps = tuple(
            LineStep(*self.outline.as_written(mention.start, mention.end), move)
            for mention, move in zip_longest(run if broken else run[:played], moves)
        )
        if steps:
            self.lines.append(CalculatedLine(start.fen, start.moves, steps, is_sure, broken))

    def _failed_reading(self, placed: Placed) -> ReplayedRun | None:
        """Return where a run that is legal nowhere was meant to be played, if that is known."""
        first, nodes = placed.run[0], placed.expected
        is_played = placed.is_tied or cues.mover(placed.lead, chess.WHITE) is not None
        is_name = "x" not in first.move and any(node.is_already_there(first.move) for node in nodes)
        if not nodes or placed.is_guess or self._is_part_of_a_march(placed):
            return None
        if self._is_only_asked(placed) or ((is_name or first.vague) and not is_played):
            return None
        if not placed.is_tied:  # With no word on whose move it is, it is of a side that could.
            nodes = [*nodes, *self.placer.scene(first.start)]
        start = next((node for node in nodes if node.has_mover(first.move)), nodes[0])
        return ReplayedRun(start, reached=[], misfits=0)

    def _is_only_asked(self, placed: Placed) -> bool:
        """Whether a move is a question. "What about Rd8? It wins" goes on to make it a claim."""
        if not self.words.startswith("?", placed.end):
            return False
        return not placed.is_proposed or "?" in self.outline.rest(placed.end + 3)

    def _is_part_of_a_march(self, placed: Placed) -> bool:
        """Whether a move is a later step of a plan, such as a5-a4 for a pawn that is on a7."""
        move = placed.run[0].move
        nodes = [each for node in placed.expected for each in (node, node.passed)]
        if _PROMOTION.fullmatch(move):
            return "-" in move or any(node.has_mover(move) for node in nodes)
        first_step, _, rest = move.partition("-")
        return bool(rest) and not placed.is_tied and any(node.allows(first_step) for node in nodes)

    def _may_break(self, placed: Placed, reading: ReplayedRun) -> bool:
        """Whether the move that cannot be played is surely meant to be, in just that position."""
        node, mention = reading.tip, placed.run[len(reading.reached)]
        move = mention.move
        if self._goes_on_from_elsewhere(placed, mention, node):
            return False
        if _may_have_promoted(move, node.board):
            return False
        if node.has_pass:  # A reply that was left out may make a side's second move legal.
            return placed.is_threat or node.depth == 1 or not node.has_mover(move)
        if not reading.reached:
            return True
        if placed.run[0].ply is not None:
            return node.before.play(move) is not node  # Else it spells the last move again.
        # Without numbers, it may be an alternative, the same side's next move, or a piece's name.
        return not (node.before.play(move) or node.passed.play(move) or node.is_already_there(move))

    def _goes_on_from_elsewhere(self, placed: Placed, mention: Mention, node: Node) -> bool:
        """Whether the piece may start from where a recent move left it, in a line that was lost."""
        piece, origins, target = shape(mention.move)
        earlier = [
            (each, other)
            for each in self._recent
            for other in each.run
            if other.start < mention.start
        ]
        if chess.popcount(origins) == 1 and len(mention.move) > 3:
            is_there = any(other.target == chess.lsb(origins) for _, other in earlier)
            return is_there and not node.has_mover(mention.move)
        if target is None or placed.link == "beside" or cues.opens_a_line(placed.lead):
            return False
        scope = self.placer.in_scope(mention.start)
        lost = (shape(other.move) for each, other in earlier if each in scope and not each.is_whole)
        return any(
            kind == piece and square is not None and reaches(piece, square, target)
            for kind, _, square in lost
        )

    def _is_rejected(self, placed: Placed, reading: ReplayedRun, end: int) -> bool:
        """Whether the text knows that the first move which cannot be played cannot."""
        mention = placed.run[len(reading.reached)]
        after, rest = self.words[mention.end : end], self.outline.rest(mention.end)
        if cues.is_denied(placed.lead) or cues.rejects_move(after[:60]):
            self.ledger.denies(move_claim(reading.tip, mention.move), mention.start)
            return True
        is_in_a_rejected_list = placed.link == "beside" and cues.rejects_move(rest)
        is_doubted = cues.objects_to_move(after[: len(rest) + 80]) or cues.rejects_move(after[:120])
        return is_in_a_rejected_list or is_doubted

    def _break(self, mention: Mention, reading: ReplayedRun) -> Break | None:
        """Enter the move at which a reading ends, unless it is only ambiguous."""
        node = reading.tip
        illegal = self._illegality(mention.move, node)
        if not illegal:
            return None
        claim, span = move_claim(node, mention.move), (mention.start, mention.end)
        reason = f"{mention.move} is illegal: {illegal.reason}"
        self.ledger.fails(claim, FaultKind.ILLEGAL_MOVE, span, node, reason, illegal.mistake)
        return Break(node.depth + 1, len(reading.reached), illegal.cause, illegal.reason)

    def _check_marks(self, placed: Placed, mention: Mention, node: Node, end: int) -> None:
        """Enter a legal move, with the check, mate or capture that its notation claims."""
        span, after = (mention.start, mention.end), self.words[mention.end : end]
        self.ledger.holds(" ".join(node.moves))
        if cues.is_denied(placed.lead) or cues.claims_nothing(placed.lead):
            return
        if mention.mark and cues.doubts_mark(after, "+" if placed.is_threat else mention.mark):
            if cues.is_denied(after[:40]):
                self.ledger.denies(_mark_claim(node, mention.mark), mention.start)
        elif mention.mark:
            enter_mark(self.ledger, [node], mention.mark, span)
        if "x" not in mention.move:
            return
        claim = capture_claim(node)
        if node.victim:
            self.ledger.holds(claim)
        elif not _is_doubted(after):
            square = chess.square_name(node.move.to_square)
            reason = f"{mention.move} captures nothing: {square} is empty"
            self.ledger.fails(claim, FaultKind.WRONG_VICTIM, span, node.before, reason)


def _is_doubted(after: str) -> bool:
    """Whether the words after a move question it, or say that it cannot be played."""
    return (
        after.startswith("?") or cues.objects_to_move(after[:100]) or cues.rejects_move(after[:60])
    )


def move_claim(node: Node, move: str) -> str:
    """Name the claim that a move is legal, however it is spelled."""
    after = node.play(move)
    return " ".join(after.moves if after else (*node.moves, f"to {shape(move).target}"))


def capture_claim(node: Node) -> str:
    """Name the claim that the move which led to a position is a capture."""
    return " ".join((*node.moves, "x"))


def enter_mark(ledger: Ledger, nodes: list[Node], mark: str, span: Span) -> None:
    """Enter the claim that a move, which led to one of these positions, is check or mate."""
    node = nodes[0]
    claim = _mark_claim(node, mark)
    kind = FaultKind.FALSE_MATE if mark == "#" else FaultKind.FALSE_CHECK
    if any(each.bears_out(mark) for each in nodes):
        ledger.holds(claim)
    elif node.is_check:
        escape = node.board.san(next(iter(node.board.legal_moves)))
        ledger.fails(claim, kind, span, node, f"{node.san} is not mate: {escape} answers it")
    else:
        reason = f"{node.san} gives no check"
        ledger.fails(claim, kind, span, node, reason, Mistake.IMPOSSIBLE_GEOMETRY)


def _mark_claim(node: Node, mark: str) -> str:
    """Name the claim of a mark. To call a quiet move both check and mate is one mistake."""
    return " ".join((*node.moves, mark if node.is_check else "+"))


def _may_have_promoted(move: str, board: chess.Board) -> bool:
    """Whether a move is by a queen that is not there, but that the text may have made."""
    sixth = chess.BB_RANK_6 if board.turn == chess.WHITE else chess.BB_RANK_3
    seventh = chess.BB_RANK_7 if board.turn == chess.WHITE else chess.BB_RANK_2
    own = board.occupied_co[board.turn]
    is_near = bool(own & board.pawns & (sixth | seventh))
    return move[0] == "Q" and is_near and not own & board.queens
