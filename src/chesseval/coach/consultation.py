"""One request to the coach, from its routing to its answer."""

import asyncio
import re
from contextlib import suppress
from functools import partial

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
from chesseval.coach.position import BadPosition, find_position, legal_position
from chesseval.coach.prompting import with_preface
from chesseval.coach.resources import Resources
from chesseval.coach.routing import supervisor
from chesseval.coach.routing.intents import Intent
from chesseval.coach.routing.question import Question
from chesseval.coach.toolbox import Toolbox
from chesseval.coach.vetting import prose, vet, vet_lesson
from chesseval.toolkit import game_outcome

DECLINED = "I can only help with chess. Ask me about a position, a rule, an opening or a plan."
NO_POSITION = "I see no legal position. Give me its FEN, or the game's moves from 1. on."
GAME_OVER = "This game is over, by {}, so there is no move to recommend."
WELCOME = (
    "I am glad to help. Ask me whether a move is good, what is threatened, who is winning or what "
    "the plan is. I can also give a hint, or explain a rule."
)
SHOWN_SEARCHES = SHOWN_PLIES = 10
"""How many of the engine's searches the notes list, and how much of each line."""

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
        """Answer from the board or from texts, and let a model add to that."""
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
        return await self._about_the_game(intent, case, question.said)

    async def _about_the_game(self, intent: Intent, case: CaseFile, said: str) -> Reply:
        """Give the facts that have not been ``said``, then what the board confirms of a model's."""
        facts = await answer(intent, case, said)
        self._note(case, shows_searches=intent is not Intent.HINT)
        # A model would give a hint's move away.
        if not self._model_may_speak or intent is Intent.HINT:
            return Reply(facts)
        if intent is Intent.BEST and not (
            case.has_engine or case.recommended or game_outcome(case.board)
        ):
            return await self._recommend(case.board, for_a_person=True, case=case, facts=facts)
        reply = await ask_for_addition(self._request, case, facts, self._toolbox(case.board))
        added = await self._vetted("" if reply.stop is Stop.REFUSED else prose(reply), case)
        parts = [added] if added and facts == NOTHING_MORE else [facts, added]
        return replace(reply, text=BREAK.join(filter(None, parts)), native=None)

    async def _second_opinion(self, question: Question) -> Intent:
        """Return the router's intent, unless a model is asked and takes another route.

        A capable model is asked before any question is declined.
        """
        intent, choice = question.intent, self._switches.supervisor
        would_decline = not choice and self._has_calling and intent is Intent.OTHER
        if not (self._model_may_speak and (choice == "model" or would_decline)):
            return intent
        route = await supervisor.by_model(self._request, self._model)
        return intent if route is None or route is intent.route else _INTENTS[route]

    async def _lesson(self, question: Question) -> Reply:
        """Answer a question about chess in general, from the tutor's passages."""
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
        self._request = with_preface(request, f"The position, in FEN: {board.fen()}\n\n")
        return await self._recommend(board, for_a_person=True)

    async def _for_a_benchmark(self) -> Reply:
        """Take a question that sets the form of its own answer, and so needs no routing."""
        request, board = self._request, None
        form, text = request.hint.form, request.messages[-1].text
        with suppress(BadPosition):
            board = legal_position(request.hint.fen) if request.hint.fen else find_position(text)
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
        request = with_facts(request, case, facts) if case else request
        talk = Conversation(request, self._toolbox(board))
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
        request = with_facts(self._request, case, facts) if case else self._request
        mover = Mover(request, self._toolbox(board))
        vetted = partial(self._vetted, case=case)
        chosen = await mover.recommend(for_a_person=for_a_person, vet=vetted)
        self.notes.move = chosen.move.uci() if chosen.move else None
        self.notes.chosen_by, self.notes.withheld = chosen.chosen_by, chosen.withheld
        return chosen.reply

    async def _case(self, question: str, situation: Situation) -> CaseFile:
        index, followed = self._resources.index, self._switches.player
        openings = await asyncio.to_thread(self._resources.openings)
        player = index.player_in(followed) if index and followed else None
        return CaseFile(question, situation, self._analyst, index, openings, player)

    def _note(self, case: CaseFile, *, shows_searches: bool) -> None:
        """Put what the board's answer rests on into the notes."""
        notes = self.notes
        notes.fen, notes.sources, notes.lines = case.board.fen(), case.sources, case.voice.lines
        if case.recommended:
            board, move = case.recommended
            notes.fen, notes.move, notes.chosen_by = board.fen(), move.uci(), case.chosen_by
        searches = self._analyst.searches.values() if shows_searches else ()
        notes.uses += [_as_tool_use(found[0]) for found in searches][-SHOWN_SEARCHES:]

    async def _vetted(self, text: str, case: CaseFile | None) -> str:
        """Return what may be shown of a model's words, and note it. With no case, all may be."""
        if case is None:
            return text
        self.notes.added, self.notes.struck = await vet(text, case)
        return self.notes.added

    def _toolbox(self, board: chess.Board) -> Toolbox:
        request, notes = self._request, self.notes
        notes.fen = notes.fen or board.fen()
        # The moves and names in a suite's prompt are examples, and ask for nothing.
        question = supervisor.topic(request.messages) if request.hint.form is Form.TEXT else ""
        return Toolbox(
            board,
            question,
            self._model,
            self._switches,
            self._resources.index,
            self._analyst,
            self._has_calling,
            notes.uses,
        )

    async def _retrieve(self, question: str) -> None:
        """Search the library and the web, and note the passages as sources."""
        library, found = self._resources.library, {}
        if library:
            found["library"] = await asyncio.to_thread(library.search, question)
        if not self._facts_only:
            for name, spec in self._switches.web_specs.items():
                found[name] = await look_up(self._model.other(spec), question)
        for name, passages in found.items():
            titles = "\n".join(passage.title for passage in passages) or "Nothing."
            self.notes.uses.append(ToolUse(f"search_{name}", {"query": question}, titles))
            self.notes.sources += passages


def _sets_its_own_format(request: Request) -> bool:
    has_marker = "FINAL ANSWER" in f"{request.system} {request.messages[-1].text}"
    return request.hint.form is not Form.TEXT or request.schema is not None or has_marker


def _no_position(question: Question) -> Reply:
    if question.fault:
        return Reply(f"I cannot read that position: {question.fault}.")
    return Reply(NO_POSITION)


def _as_tool_use(outlook: Outlook) -> ToolUse:
    if outlook.mate:
        score = f"checkmate in {abs(outlook.mate)}"
    else:
        score = f"{outlook.score(chess.WHITE) / 100:+.1f} pawns from White's side"
    line = outlook.board.variation_san(outlook.moves[:SHOWN_PLIES])
    return ToolUse("analyse", {"fen": outlook.board.fen()}, f"{line} ({score})")
