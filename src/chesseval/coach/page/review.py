"""Judge every move of a game, and say what the page shows of that."""

import asyncio
from typing import Any

import chess
from chess.pgn import ChildNode, GameNode

from chesseval import Reply, Request, Session
from chesseval.coach.facts.analyst import GameAnalyst, Judgement
from chesseval.coach.facts.verdicts import FLAWS, better_move, count_flaws, verdict
from chesseval.coach.facts.voice import Voice
from chesseval.coach.notes import QuotedLine
from chesseval.coach.page.game import PageGame
from chesseval.coach.page.lines import shown_lines


class GameReview:
    """The engine's judgements of one game. Its searches are the coach's, so the two agree."""

    def __init__(self, game: PageGame, session: Session, engine: str) -> None:
        self.game, self._session, self._engine = game, session, engine
        self._analyst = GameAnalyst(self._ask)
        self._judged: dict[GameNode, Judgement] = {}

    def next_move(self) -> ChildNode | None:
        """Return the move to judge next, if one is left. The one on the board comes first."""
        tree = self.game.tree
        if self.game.is_reviewed:
            for node in (tree.cursor, *tree.game.mainline()):
                if isinstance(node, ChildNode) and node not in self._judged:
                    return node
        return None

    async def judge(self, node: ChildNode) -> None:
        self._judged[node] = await self._analyst.judge(node.parent.board(), node.move)

    def view(self) -> dict[str, Any]:
        tree = self.game.tree
        places = tree.places()
        played = {node: self._judged.get(node) for node in tree.game.mainline()}
        is_done = all(played.values())
        return {
            "moves": [
                {"place": places[node]} | (_mark(judged) if judged else {})
                for node, judged in played.items()
            ],
            "summary": _summary(list(filter(None, played.values()))) if is_done else None,
            "card": self._card(places),
        }

    def _card(self, places: dict[GameNode, int]) -> dict[str, Any] | None:
        """Describe the move on the board. The better move is apart, for the person to find."""
        node = self.game.tree.cursor
        judged = self._judged.get(node)
        if not (judged and node.parent):
            return None
        voice, is_past = Voice(self.game.side == "white"), node.is_mainline()
        said = verdict(voice, judged, is_past=is_past)
        better = better_move(voice, judged, is_past=is_past) if judged.is_flawed else []
        best_line = QuotedLine("best", judged.board.fen(), [judged.best.moves[0].uci()])
        chess960 = judged.board.chess960
        return _mark(judged) | {
            "verdict": " ".join(said),
            "better": " ".join(better),
            "bestLine": shown_lines([best_line], chess960=chess960)[0],
            "before": places[node.parent],
            "played": places[node.parent.variations[0]],
            "lines": shown_lines(voice.lines, chess960=chess960),
            "improves": self._improves(node, judged),
        }

    def _improves(self, node: GameNode, judged: Judgement) -> bool | None:
        """Whether a move mends the game's mistake, or None if it stands in for none."""
        assert node.parent is not None
        played = node.parent.variations[0]
        mistake = self._judged.get(played) if played.is_mainline() else None
        if not (mistake and mistake.is_flawed) or played.move == node.move:
            return None
        return not judged.is_flawed

    async def _ask(self, request: Request) -> Reply:
        return (await asyncio.to_thread(self._session.ask, self._engine, request)).reply


def _summary(judged: list[Judgement]) -> dict[str, str]:
    return {
        chess.COLOR_NAMES[side]: count_flaws(each for each in judged if each.board.turn == side)
        for side in chess.COLORS
    }


def _mark(judged: Judgement) -> dict[str, Any]:
    return {"flaw": FLAWS.get(judged.grade), "chance": round(judged.played.chance(chess.WHITE))}
