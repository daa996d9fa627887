"""One request to the coach, from its routing to its answer."""

import asyncio
import re
from contextlib import suppress

import chess
from msgspec.structs import replace

from chesseval import Form, Model, Reply, Request, Stop
from chesseval.coach import tutor
from chesseval.coach.addition import ask_for_addition, with_facts
from chesseval.coach.facts.analyst import GameAnalyst, Outlook
from chesseval.coach.facts.answers import NOTHING_MORE, answer
from chesseval.coach.facts.case import BREAK, CaseFile
from chesseval.coach.facts.naming import with_proper_names
from chesseval.coach.facts.notation import meaning_asked
from chesseval.coach.facts.situation import Briefing, Situation
from chesseval.coach.facts.voice import termination
from chesseval.coach.library.web import look_up
from chesseval.coach.loop import Conversation
from chesseval.coach.mover import Mover
from chesseval.coach.notes import Notes, Route, ToolUse
from chesseval.coach.position import BadPosition, find_position, possible
from chesseval.coach.resources import Resources
from chesseval.coach.routing import supervisor
from chesseval.coach.routing.intents import Intent
from chesseval.coach.routing.question import Question
from chesseval.coach.toolbox import Toolbox
from chesseval.coach.vetting import Vetted, prose, vet, vet_lesson
from chesseval.toolkit import game_outcome

DECLINED = "I can only help with chess. Ask me about a position, a rule, an opening or a plan."
NO_POSITION = "I see no legal position. Give me its FEN, or the game's moves from 1. on."
GAME_OVER = "This game is over, by {}, so there is no move to recommend."
WELCOME = (
    "I am glad to help. Ask me whether a move is good, what is threatened, who is winning or what "
    "the plan is. I can also give a hint, or explain a rule."
)

_ASKS_FOR_A_MOVE = re.compile(r"\bbest move\b|\b(?:should|to) play\b|<move>", re.I)
_INTENTS = {Route.MOVE: Intent.BEST, Route.TUTOR: Intent.GENERAL, Route.DECLINE: Intent.OTHER}


class CoachConsultation:
    """Answers one request, and notes what the answer rests on."""

    def __init__(
        self,
        request: Request,
        model: Model,
        resources: Resources,
        *,
        has_calling: bool,
        is_keyless: bool,
    ) -> None:
        self.notes = Notes()
        self._request, self._model, self._resources = request, model, resources
        self._switches, self._has_calling = resources.switches, has_calling
        self._facts_only = Briefing.of(request.hint).facts_only
        self._model_may_speak = not (is_keyless or self._facts_only)
        engine = self._switches.engine_spec
        self._analyst = GameAnalyst(model.other(engine).ask if engine else None)

    async def reply(self) -> Reply:
        if _sets_its_own_format(self._request):
            return await self._for_a_benchmark()
        facts = self._switches.facts
        if facts or (facts is None and not self._request.hint.item):
            return await self._board_first()
        return await self._model_first()

    async def _board_first(self) -> Reply:
        question = await asyncio.to_thread(self._resources.question, self._request)
        intent = await self._second_opinion(question)
        if intent is Intent.OPENING and question.gives_position and not self._switches.openings:
            intent = Intent.GENERAL  # The primer knows a few.
        self.notes.route, self.notes.intent = intent.route, intent.value
        if intent in (Intent.OTHER, Intent.GREETING):
            return Reply(DECLINED if intent is Intent.OTHER else WELCOME)
        if intent is Intent.GENERAL:
            return await self._lesson(question)
        if question.situation is None:
            return _no_position(question)
        case = await self._case(question.text, question.situation)
        facts = await answer(intent, case, question.said)
        self._note(case, shows_searches=intent is not Intent.HINT)
        # A model would give a hint's move away.
        if not self._model_may_speak or intent is Intent.HINT:
            return Reply(facts)
        if intent is Intent.BEST and not (
            case.has_engine or case.recommended or game_outcome(case.board)
        ):
            return await self._recommend(case.board, for_a_person=True, case=case, facts=facts)
        toolbox = self._toolbox(case.board)
        can_call = self._has_calling and bool(toolbox.offered)
        reply = await ask_for_addition(self._request, case, facts, toolbox, calls_tools=can_call)
        said = "" if reply.stop is Stop.REFUSED else prose(reply)
        added = self._noted(await vet(said, case))
        parts = [added] if added and facts == NOTHING_MORE else [facts, added]
        return replace(reply, text=BREAK.join(filter(None, parts)), native=None)

    async def _second_opinion(self, question: Question) -> Intent:
        """Return the router's intent, unless a model is asked and takes another route.

        A capable model is asked before any question is declined.
        """
        intent, choice = question.intent, self._switches.supervisor
        is_due = choice == "model" or (not choice and self._has_calling and intent is Intent.OTHER)
        route = (
            is_due
            and self._model_may_speak
            and await supervisor.by_model(self._request, self._model)
        )
        return _INTENTS[route] if route and route is not intent.route else intent

    async def _lesson(self, question: Question) -> Reply:
        topic = (
            supervisor.topic(self._request.messages) if question.gives_position else question.text
        )
        topic = with_proper_names(topic)
        if (meaning := meaning_asked(topic)) and meaning not in question.said:
            return Reply(meaning)
        await self._retrieve(topic)
        if not self._model_may_speak:
            text, self.notes.sources = tutor.quote(topic, self.notes.sources, question.said)
            return Reply(text)
        reply = await tutor.answer(self._request, self._model, self.notes.sources)
        if question.situation is None:
            return reply
        vetted = await vet_lesson(reply.text, await self._case(topic, question.situation))
        self.notes.struck = vetted.struck
        return replace(reply, text=vetted.text)

    async def _model_first(self) -> Reply:
        """Let the model answer, and check only the move that it recommends."""
        request, question = self._request, None
        if self._switches.routes_by_model(self._has_calling):
            self.notes.route = await supervisor.by_model(request, self._model)
        if self.notes.route in (None, Route.MOVE):
            question = await asyncio.to_thread(self._resources.question, request)
            self.notes.route = self.notes.route or question.intent.route
        if self.notes.route is Route.DECLINE:
            return Reply(DECLINED)
        if self.notes.route is Route.TUTOR or question is None:
            await self._retrieve(supervisor.topic(request.messages))
            return await tutor.answer(request, self._model, self.notes.sources)
        if question.situation is None:
            return _no_position(question)
        board = question.situation.board
        if ended := game_outcome(board):
            return Reply(GAME_OVER.format(termination(ended)))
        *earlier, last = request.messages
        last = replace(last, text=f"The position, in FEN: {board.fen()}\n\n{last.text}")
        self._request = replace(request, messages=(*earlier, last))
        return await self._recommend(board, for_a_person=True)

    async def _for_a_benchmark(self) -> Reply:
        """Take a question that sets the form of its own answer, and so needs no routing."""
        request, board = self._request, None
        form, text = request.hint.form, request.messages[-1].text
        with suppress(BadPosition):
            board = possible(request.hint.fen) if request.hint.fen else find_position(text)
        if board is None or not any(board.legal_moves):
            return await self._model.ask(request)
        self.notes.route = Route.MOVE
        wants_a_move = form is Form.MOVE or (form is Form.TEXT and _ASKS_FOR_A_MOVE.search(text))
        case, facts = None, ""
        if self._switches.facts:
            case = await self._case("", Situation(board, board.turn))
            intents = Intent.STANDING, Intent.THREATS, Intent.BEST
            facts = " ".join([await answer(intent, case) for intent in intents])
            self._note(case, shows_searches=True)
            if wants_a_move and not self._model_may_speak:
                last_line = f"FINAL ANSWER: {self.notes.move}" if self.notes.move else ""
                return Reply(f"{facts}{BREAK}{last_line}".strip())
        if wants_a_move:
            return await self._recommend(board, for_a_person=False, case=case, facts=facts)
        toolbox = self._toolbox(board)
        request = with_facts(request, case, facts) if case else request
        talk = Conversation(request, toolbox, self._has_calling and bool(toolbox.offered))
        await talk.begin()
        return await talk.reply()

    async def _recommend(
        self,
        board: chess.Board,
        *,
        for_a_person: bool,
        case: CaseFile | None = None,
        facts: str = "",
    ) -> Reply:
        """Let the model choose the move. With a case, it has the facts and its words are vetted."""

        async def vetted(text: str) -> str:
            return self._noted(await vet(text, case)) if case else text

        toolbox, notes = self._toolbox(board), self.notes
        request = with_facts(self._request, case, facts) if case else self._request
        mover = Mover(request, toolbox, calls_tools=self._has_calling and bool(toolbox.offered))
        chosen = await mover.recommend(for_a_person=for_a_person, vet=vetted)
        notes.move, notes.chosen_by = chosen.move.uci() if chosen.move else None, chosen.chosen_by
        notes.withheld = chosen.withheld
        return chosen.reply

    async def _case(self, question: str, situation: Situation) -> CaseFile:
        index, followed = self._resources.index, self._switches.player
        openings = await asyncio.to_thread(self._resources.openings)
        player = index.player_in(followed) if index and followed else None
        return CaseFile(question, situation, self._analyst, index, openings, player)

    def _note(self, case: CaseFile, *, shows_searches: bool) -> None:
        notes = self.notes
        notes.fen, notes.sources, notes.lines = case.board.fen(), case.sources, case.voice.lines
        if case.recommended:
            board, move = case.recommended
            notes.fen, notes.move, notes.chosen_by = board.fen(), move.uci(), case.chosen_by
        searches = self._analyst.searches.values() if shows_searches else ()
        notes.uses += [_search(found[0]) for found in searches][-10:]

    def _noted(self, vetted: Vetted) -> str:
        self.notes.added, self.notes.struck = vetted
        return vetted.text

    def _toolbox(self, board: chess.Board) -> Toolbox:
        request, notes = self._request, self.notes
        notes.fen = notes.fen or board.fen()
        # The moves and names in a suite's prompt are examples, and ask for nothing.
        question = supervisor.topic(request.messages) if request.hint.form is Form.TEXT else ""
        index = self._resources.index
        return Toolbox(
            board, question, self._model, self._switches, index, self._analyst, notes.uses
        )

    async def _retrieve(self, question: str) -> None:
        library, found = self._resources.library, {}
        if library:
            found["library"] = await asyncio.to_thread(library.search, question)
        for name, spec in () if self._facts_only else self._switches.web_specs.items():
            found[name] = await look_up(self._model.other(spec), question)
        for name, passages in found.items():
            titles = "\n".join(passage.title for passage in passages) or "Nothing."
            self.notes.uses.append(ToolUse(f"search_{name}", {"query": question}, titles))
            self.notes.sources += passages


def _sets_its_own_format(request: Request) -> bool:
    has_marker = "FINAL ANSWER" in f"{request.system} {request.messages[-1].text}"
    return request.hint.form is not Form.TEXT or request.schema is not None or has_marker


def _no_position(question: Question) -> Reply:
    return Reply(
        f"I cannot read that position: {question.fault}." if question.fault else NO_POSITION
    )


def _search(outlook: Outlook) -> ToolUse:
    score = f"{outlook.score(chess.WHITE) / 100:+.1f} pawns from White's side"
    score = f"checkmate in {abs(outlook.mate)}" if outlook.mate else score
    line = outlook.board.variation_san(outlook.moves[:10])
    return ToolUse("analyse", {"fen": outlook.board.fen()}, f"{line} ({score})")
