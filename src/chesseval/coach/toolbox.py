"""The move agent's six tools. Each works on the one position, so no model has to copy a FEN."""

import asyncio
import json
from dataclasses import dataclass, field
from typing import Any

import chess
import msgspec
from msgspec.structs import replace

from chesseval import Model, Tool, ToolCall
from chesseval.coach.facts.analyst import GameAnalyst, Judgement
from chesseval.coach.facts.voice import material
from chesseval.coach.index import GameIndex, Precedent
from chesseval.coach.notes import ToolUse
from chesseval.coach.position import legal_moves, moves_asked_about
from chesseval.coach.switches import Switches
from chesseval.coach.tuning.prompts import move_request
from chesseval.toolkit import one_line, parse_move, played_move, show_position


def _tool(name: str, description: str, **arguments: str) -> Tool:
    properties = {key: {"type": "string", "description": text} for key, text in arguments.items()}
    return Tool(name, description, {"type": "object", "properties": properties})


TOOLS = {
    "fen": _tool("find_position", "Give the position in question, as a FEN and piece by piece."),
    "style": _tool("find_style", "Tell whether the question asks for one player's style."),
    "games": _tool(
        "search_games",
        "Give the moves that were played in this position, or in the most similar ones.",
        player="Only this player's moves. Optional.",
    ),
    "tuned": _tool("ask_tuned_model", "Ask a model that was fine-tuned on games for its move."),
    "engine": _tool(
        "evaluate_move",
        "Compare a move with Stockfish's best.",
        move="In SAN or UCI. Leave it out to get only the best move.",
    ),
    "legal": _tool(
        "check_move",
        "Check that a move is legal, and say why if it is not.",
        move="In SAN or UCI. Leave it out to list the legal moves.",
    ),
}


@dataclass
class Toolbox:
    """The move agent's tools, all working on one position."""

    board: chess.Board
    question: str
    model: Model
    switches: Switches
    index: GameIndex | None
    analyst: GameAnalyst
    has_calling: bool
    """Whether the model has function calling."""
    uses: list[ToolUse] = field(default_factory=list)
    suggestions: dict[str, chess.Move] = field(default_factory=dict)
    """The first move that each tool offered, by its switch."""

    @property
    def offered(self) -> tuple[Tool, ...]:
        return tuple(TOOLS[switch] for switch in self.switches.move_tools)

    @property
    def is_called_by_model(self) -> bool:
        """Whether the model calls the tools itself, and is not just given their results."""
        return self.has_calling and bool(self.offered)

    @property
    def player(self) -> str | None:
        """The indexed player whose style is wanted, if any."""
        if not self.index:
            return None
        asked = self.index.player_in(self.question) if self.switches.style else None
        return asked or self.index.player_in(self.switches.player or "")

    async def answer(self, call: ToolCall) -> str:
        """Return a tool's result. A malformed call gets one too, so that the model can mend it."""
        switches = {TOOLS[switch].name: switch for switch in self.switches.move_tools}
        if call.name not in switches:
            return f"There is no such tool. The tools are: {', '.join(switches)}."
        try:
            given = msgspec.json.decode(call.arguments or "{}", type=dict[str, str | None])
        except (msgspec.DecodeError, RecursionError):
            return "The arguments must be a JSON object of strings."
        takes = TOOLS[switches[call.name]].parameters["properties"]
        arguments = {key: one_line(text, 80) for key in takes if (text := given.get(key))}
        return await self.use(switches[call.name], **arguments)

    async def use_all(self) -> None:
        """Use each tool as a model with function calling would."""
        on = self.switches.move_tools
        for switch in on:
            await self.use(switch)
        if checker := next((switch for switch in on if switch in ("engine", "legal")), None):
            for move in moves_asked_about(self.question):
                await self.use(checker, move=move)

    async def use(self, switch: str, **arguments: Any) -> str:
        """Run the tool of a switch, note that use, and return its result."""
        tools: dict[str, Any] = {
            "fen": self._position,
            "style": self._style,
            "games": self._games,
            "tuned": self._tuned,
            "engine": self._evaluation,
            "legal": self._legality,
        }
        result: str = await tools[switch](**arguments)
        self.uses.append(ToolUse(TOOLS[switch].name, arguments, result))
        return result

    async def _position(self) -> str:
        return f"{self.board.fen()}\n{show_position(self.board, 'words')}"

    async def _style(self) -> str:
        return f"Follow the style of {self.player}." if self.player else "No style is asked for."

    async def _games(self, player: str = "") -> str:
        assert self.index is not None
        known = self.index.player_in(player) if player else self.player
        if player and not known:
            return "The index has no games of that player."
        found = await asyncio.to_thread(self.index.query, self.board, known)
        if not found:
            return "No game has a move that fits here."
        self.suggestions.setdefault("games", found[0].move)
        return "\n".join(_precedent(self.board, each) for each in found)

    async def _tuned(self) -> str:
        assert self.switches.tuned_spec is not None
        tuned = self.model.other(self.switches.tuned_spec)
        is_constrained = self.switches.legal and "choices" in tuned.features
        choices = legal_moves(self.board) if is_constrained else ()
        reply = await tuned.ask(replace(move_request(self.board), choices=choices))
        try:
            move = self.suggestions.setdefault("tuned", played_move(reply, self.board))
        except ValueError:
            return "The tuned model named no legal move."
        return f"The tuned model plays {self.board.san(move)}."

    async def _evaluation(self, move: str = "") -> str:
        try:
            asked = parse_move(move, self.board) if move else None
        except ValueError as error:
            return f"{move} cannot be played: {error}"
        outlook = await self.analyst.best(self.board)
        if not outlook.moves:
            return "The game is over, so there is no move to evaluate."
        self.suggestions["engine"] = outlook.moves[0]
        if outlook.mate:
            side = "White" if outlook.mate_by(chess.WHITE) else "Black"
            standing = f"{side} can force checkmate in {abs(outlook.mate)}"
        else:
            standing = f"{outlook.score(chess.WHITE) / 100:+.1f} pawns from White's side"
        best = f"Stockfish's best move is {self.board.san(outlook.moves[0])}: {standing}."
        if asked is None:
            return best
        verb, rest = consequence(await self.analyst.judge(self.board, asked))
        return f"{best} {self.board.san(asked)} {verb}s {rest}."

    async def _legality(self, move: str = "") -> str:
        if not move:
            return f"Legal moves: {' '.join(legal_moves(self.board))}"
        try:
            return f"{self.board.san(parse_move(move, self.board))} is legal."
        except ValueError as error:
            return f"{move} cannot be played: {error}"


def consequence(judged: Judgement) -> tuple[str, str]:
    """Return what a move does beside the engine's, as a bare verb and the words after it.

    An example is ("allow", "checkmate in 2"). A mate is never counted in pawns.
    """
    mover, played = judged.board.turn, judged.played
    if played.mate and not judged.is_best:
        verb = "force" if played.mate_by(mover) else "allow"
        return verb, f"checkmate in {abs(played.mate)}"
    if judged.best.mate_by(mover) and not played.mate:
        return "give", "up a forced checkmate"
    if judged.loss and played.is_wasteful:
        return "lose", material(judged.loss.surplus)
    return "give", f"up {judged.centipawns / 100:.1f} pawns' worth"


def _precedent(board: chess.Board, precedent: Precedent) -> str:
    where = "this position" if precedent.exact else f"one {precedent.distance} squares different"
    # Names come from PGN tags, which anyone can write.
    example = json.dumps(one_line(precedent.example, 80), ensure_ascii=False)
    return f"{board.san(precedent.move)}: played in {where} ({precedent.games}x, as in {example})"
