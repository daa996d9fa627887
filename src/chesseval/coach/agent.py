"""The coach as a model spec: ``coach/provider/model[,switch=value…]``."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, get_type_hints

import chess
import msgspec
from msgspec.structs import replace

from chesseval import Agent, Form, Model, ModelSpec, Provider, Reply, Request, UsageError
from chesseval.coach import supervisor, tutor
from chesseval.coach.index import GameIndex
from chesseval.coach.library import Library
from chesseval.coach.library.web import look_up
from chesseval.coach.loop import Conversation
from chesseval.coach.mover import Mover
from chesseval.coach.notes import Notes, Passage, Route, ToolUse
from chesseval.coach.position import BadPosition, find_position, possible
from chesseval.coach.switches import Switches
from chesseval.coach.toolbox import Toolbox
from chesseval.toolkit import game_outcome

DECLINED = "I can only help with chess. Ask me about a position, a rule, an opening or a plan."
NO_POSITION = "I see no legal position. Give me its FEN, or the game's moves from 1. on."
GAME_OVER = "This game is over, by {}, so there is no move to recommend."

_ASKS_FOR_A_MOVE = re.compile(r"\bbest move\b|\b(?:should|to) play\b|<move>", re.I)


class Coach(Agent):
    """The agent that hands a beginner's question to the move agent or the tutor, or declines it."""

    keys: ClassVar[Mapping[str, Any]] = get_type_hints(Switches, include_extras=True)
    default_model = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.switches = switches = Switches(**self.options)
        self._index = GameIndex(Path(switches.games).expanduser()) if switches.games else None
        texts = Path(switches.texts).expanduser() if switches.texts else None
        self._library = Library(texts) if switches.library else None
        self._has_calling = False
        if switches.player and not (self._index and self._index.player_in(switches.player)):
            raise UsageError("player= must name a player of the index that games= gives")

    def wrap(self, provider: Provider) -> None:
        super().wrap(provider)
        self.take_features(provider.features)

    def check(self) -> None:
        if not (self.spec.model or find_spec("torch")):
            raise UsageError('its own model needs an extra: pip install ".[coach]" in a clone')

    def take_features(self, features: frozenset[str]) -> None:
        self._has_calling = self.switches.calling and "tools" in features

    @property
    def tools(self) -> list[str]:
        switches = self.switches
        return switches.move_tools + switches.tutor_tools + ["word routing"] * self._routes_by_words

    @property
    def other_models(self) -> list[str]:
        switches = self.switches
        specs = [switches.engine_spec, switches.tuned_spec, *switches.web_specs.values()]
        return [spec for spec in specs if spec]

    async def respond(self, request: Request, model: Model) -> Reply:
        notes = Notes(tools=self.tools)
        if _sets_its_own_format(request):
            reply = await self._examined(request, model, notes)
        else:
            reply = await self._consulted(request, model, notes)
        return replace(reply, notes=msgspec.to_builtins(notes))

    async def _examined(self, request: Request, model: Model, notes: Notes) -> Reply:
        """Take a benchmark's question, which needs no supervisor."""
        form, text = request.hint.form, request.messages[-1].text
        board = None
        with suppress(BadPosition):
            board = possible(request.hint.fen) if request.hint.fen else find_position(text)
        if board is None or not any(board.legal_moves):
            return await model.ask(request)
        notes.route = Route.MOVE
        if form is Form.MOVE or (form is Form.TEXT and _ASKS_FOR_A_MOVE.search(text)):
            return await self._recommend(request, model, board, notes, for_a_person=False)
        toolbox = self._toolbox(request, model, board, notes)
        talk = Conversation(request, toolbox, self._has_calling and bool(toolbox.offered))
        await talk.begin()
        return await talk.reply()

    async def _consulted(self, request: Request, model: Model, notes: Notes) -> Reply:
        notes.route = await self._route(request, model)
        if notes.route is Route.DECLINE:
            return Reply(DECLINED)
        if notes.route is Route.TUTOR:
            await self._retrieve(supervisor.topic(request.messages), model, notes)
            return await tutor.answer(request, model, notes.sources)
        try:
            board = _position_in(request)
            if board is None:
                return Reply(NO_POSITION)
        except BadPosition as error:
            return Reply(f"I cannot read that position: {error}.")
        if ended := game_outcome(board):
            return Reply(GAME_OVER.format(ended.termination.name.lower().replace("_", " ")))
        *earlier, last = request.messages
        last = replace(last, text=f"The position, in FEN: {board.fen()}\n\n{last.text}")
        request = replace(request, messages=(*earlier, last))
        return await self._recommend(request, model, board, notes, for_a_person=True)

    async def _route(self, request: Request, model: Model) -> Route:
        route = None if self._routes_by_words else await supervisor.by_model(request, model)
        if route := route or supervisor.by_words(request):
            return route
        in_doubt = supervisor.topic(request.messages)
        is_covered = self._library is None or await self._search(in_doubt)
        return Route.TUTOR if is_covered else Route.DECLINE

    async def _recommend(
        self, request: Request, model: Model, board: chess.Board, notes: Notes, for_a_person: bool
    ) -> Reply:
        toolbox = self._toolbox(request, model, board, notes)
        mover = Mover(request, toolbox, calls_tools=self._has_calling and bool(toolbox.offered))
        chosen = await mover.recommend(for_a_person=for_a_person)
        notes.move, notes.chosen_by = chosen.move.uci() if chosen.move else None, chosen.chosen_by
        notes.withheld = chosen.withheld
        return chosen.reply

    def _toolbox(self, request: Request, model: Model, board: chess.Board, notes: Notes) -> Toolbox:
        notes.fen = board.fen()
        # The moves and names in a suite's prompt are examples, and ask for nothing.
        question = supervisor.topic(request.messages) if request.hint.form is Form.TEXT else ""
        return Toolbox(board, question, model, self.switches, self._index, notes.uses)

    async def _retrieve(self, question: str, model: Model, notes: Notes) -> None:
        found = {"library": await self._search(question)} if self._library else {}
        for name, spec in self.switches.web_specs.items():
            found[name] = await look_up(model.other(spec), question)
        for name, passages in found.items():
            titles = "\n".join(passage.title for passage in passages) or "Nothing."
            notes.uses.append(ToolUse(f"search_{name}", {"query": question}, titles))
            notes.sources += passages

    async def _search(self, question: str) -> list[Passage]:
        assert self._library is not None
        return await asyncio.to_thread(self._library.search, question)

    @property
    def _routes_by_words(self) -> bool:
        """A model without function calling is likely too small to be trusted with refusals."""
        return (self.switches.supervisor or ("model" if self._has_calling else "words")) == "words"


def seat(model: Model) -> Coach:
    """Return a coach for a model that is no agent. It needs no engine."""
    coach = Coach(ModelSpec("coach", extra={"engine": False}))
    coach.take_features(model.features)
    return coach


def _sets_its_own_format(request: Request) -> bool:
    has_marker = "FINAL ANSWER" in f"{request.system} {request.messages[-1].text}"
    return request.hint.form is not Form.TEXT or request.schema is not None or has_marker


def _position_in(request: Request) -> chess.Board | None:
    """A position in the question comes first, then the one on the board, then an earlier one."""
    texts = [message.text for message in reversed(request.messages) if message.role == "user"]
    earlier = filter(None, map(find_position, texts[1:]))
    return find_position(texts[0]) or possible(request.hint.fen) or next(earlier, None)
