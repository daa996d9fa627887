"""What one person's page shows, and each thing that they can do. It lives on the server's loop."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from chess.pgn import GameNode
from msgspec import Meta

from chesseval import Session, Tracker, UsageError
from chesseval.coach.facts.situation import Side
from chesseval.coach.page.answers import bill
from chesseval.coach.page.chat import Exchange
from chesseval.coach.page.failures import explained
from chesseval.coach.page.game import PageGame
from chesseval.coach.page.models import ModelChoices, budget_notices
from chesseval.coach.page.opponent import Opponent
from chesseval.coach.page.review import GameReview
from chesseval.coach.page.saved import SavedGames
from chesseval.coach.page.upload import MOST_PLIES, listing, read_upload, replayed
from chesseval.toolkit import GameText, dollars, one_line, parse_move

QuestionText = Annotated[str, Meta(max_length=2000)]
Place = Annotated[int, Meta(ge=0)]
Plies = Annotated[int, Meta(ge=-10 * MOST_PLIES, le=10 * MOST_PLIES)]
LONGEST_WAIT = 20
"""Seconds, after which a page that waits for news gets the state as it is, and asks again."""


class PageState:
    """Each action takes effect at once, and starts whatever must then think.

    A change is saved at once too. A mere step through the moves is saved when the game is left.
    """

    def __init__(
        self, session: Session, choices: ModelChoices, budget: float | None = None
    ) -> None:
        self._session, self._choices, self._budget = session, choices, budget
        self.notices = choices.notices + budget_notices(session, choices, budget)
        self._saved = SavedGames(session.dir / "saved-games")
        self._uploaded: list[GameText] = []
        self._version = 0
        self._changed = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._turn: Tracker | None = None
        """Of the opponent's move that is awaited."""
        self._review: GameReview | None = None
        self._is_judging = False
        self._excuse = self._failure = self._review_failure = self._unsaved = ""
        self._game = PageGame.new("white", choices.opponents[0].name)

    def start(self) -> None:
        """Take up the game that was last used."""
        try:
            self._switch_to(self._saved.latest() or self._game)
        except (UsageError, OSError) as error:
            self.notices.append(f"The last game is not taken up: {error}")

    def close(self) -> None:
        self._save(self._game)
        self._saved.close()

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    @property
    def spent(self) -> str:
        spent = bill(*self._session.spent)
        return spent if self._budget is None else f"{spent} of {dollars(self._budget)}"

    def new_game(self, opponent: int | None, side: Side) -> None:
        """Start a game against a place in the list of opponents, or with none against nobody."""
        self._switch_to(PageGame.new(side, self._name_at(opponent)))

    async def upload(self, content: bytes) -> dict[str, Any]:
        """List a file's games, for :meth:`pick`."""
        self._uploaded = await asyncio.to_thread(read_upload, content)
        return {"uploaded": listing(self._uploaded)}

    def pick(self, number: Place, side: Side | None, opponent: int | None) -> None:
        """Review one of the uploaded games as a side, or with no side play on from its end."""
        if number >= len(self._uploaded):
            raise UsageError("there is no such game: choose the file again")
        self._switch_to(self._game_of(self._uploaded[number], side, opponent))

    async def saved_games(self) -> dict[str, Any]:
        return {"saved": await asyncio.to_thread(list, self._saved.listing())}

    def reopen(self, id: str) -> None:
        self._switch_to(self._saved.open(id))

    def delete(self, id: str) -> None:
        """Delete a saved game and its chat. The page asks first."""
        if id == self._game.id:
            raise UsageError("that game is on the board: start or open another first")
        self._saved.delete(id)

    def review(self, side: Side) -> None:
        game = self._game
        if not game.tree.game.variations:
            raise UsageError("there is no move to review")
        game.side, game.is_reviewed = side, True
        self._resume()

    def play_on(self, opponent: int | None) -> None:
        """End the review, and play from the position on the board."""
        _refuse_chess960(self._game)
        self._game.seat(self._name_at(opponent))
        self._game.is_reviewed = False
        self._resume()

    def go(self, place: Place) -> None:
        """Show the position after a move of the list, counted from 1."""
        nodes = self._game.tree.nodes()
        if place >= len(nodes):
            raise UsageError("there is no such move")
        self._game.tree.go(nodes[place])
        self._refresh()

    def step(self, plies: Plies) -> None:
        self._game.tree.step(plies)
        self._refresh()

    def move(self, text: str, fen: str) -> None:
        """Play the person's move. ``fen`` is the position that their page shows."""
        self._require_position(fen)
        tree = self._game.tree
        if tree.is_over:
            raise UsageError("the game is over")
        if self._game.is_opponents_turn:
            raise UsageError("it is not your turn")
        try:
            move = parse_move(text, tree.board)
        except ValueError as error:
            raise UsageError(f"cannot play {one_line(text, 24)}: {error}") from None
        tree.play(tree.cursor, move, is_tried=self._game.keeps_its_moves)
        self._resume()

    def undo(self) -> None:
        """Take back the person's last move, and any answer to it."""
        plies = self._game.plies_to_undo
        if not plies:
            raise UsageError("there is no move to take back")
        for _ in range(plies):
            self._game.tree.take_back(only_tried=self._game.keeps_its_moves)
        self._resume()

    def retry(self) -> None:
        """Ask the opponent or the engine again, after a call that failed."""
        if not self._turn:
            self._resume()

    def ask(self, question: QuestionText, fen: str) -> None:
        game = self._game
        if not question.strip():
            raise UsageError("the question is empty")
        if game.chat.is_waiting:
            raise UsageError("the coach is still on your last question")
        self._require_position(fen)
        exchange = game.chat.begin(question.strip(), game.tree.board, game.so_far())
        self._spawn(self._answer(game, exchange))
        self._update(game)

    def stop(self) -> None:
        """Stop waiting for the coach."""
        self._game.chat.stop()
        self._update(self._game)

    async def wait(self, version: int) -> None:
        """Return once there is something newer to show, or nothing to wait for."""
        if version == self._version and self.is_busy:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), LONGEST_WAIT)

    def view(self) -> dict[str, Any]:
        """Return all that the page shows."""
        game, names = self._game, [opponent.name for opponent in self._choices.opponents]
        may_move = not (game.tree.is_over or game.is_opponents_turn)
        review = self._review.view() if self._review and game.is_reviewed else None
        return {
            "version": self._version,
            "coach": self._choices.introduction,
            "opponents": names,
            "notices": [*self.notices, self._unsaved] if self._unsaved else self.notices,
            "spent": self.spent,
            "game": game.tree.view() | {"id": game.trial, "savedAs": game.id},
            "side": game.side,
            "opponent": names.index(game.opponent) if game.opponent in names else None,
            "legal": [move.uci() for move in game.tree.board.legal_moves] if may_move else [],
            "canUndo": bool(game.plies_to_undo),
            "thinking": {"opponent": bool(self._turn), "coach": game.chat.is_waiting},
            "isBusy": self.is_busy,
            "excuse": self._excuse,
            "failure": self._failure or self._review_failure,
            "chat": game.chat.exchanges,
            "isReviewed": game.is_reviewed,
            "review": review,
        }

    def _name_at(self, place: int | None) -> str | None:
        if place is not None and place not in range(len(self._choices.opponents)):
            raise UsageError("there is no such opponent")
        return None if place is None else self._choices.opponents[place].name

    def _game_of(self, text: GameText, side: Side | None, opponent: int | None) -> PageGame:
        moves = replayed(text)
        if side and moves.variations:
            return PageGame.to_review(moves, side)
        game = PageGame.to_play_on(moves, self._name_at(opponent))
        _refuse_chess960(game)
        return game

    def _require_position(self, fen: str) -> None:
        if fen != self._game.tree.board.fen():
            raise UsageError("the position has changed: look again")

    def _switch_to(self, game: PageGame) -> None:
        self._save(self._game)
        engine = self._choices.engine
        self._game, self._review_failure = game, ""
        self._review = GameReview(game, self._session, engine) if engine else None
        self._resume(asks=game.tree.cursor.is_end())

    def _resume(self, *, asks: bool = True) -> None:
        """Drop the move that was awaited, and ask for the one that is due."""
        game = self._game
        if self._turn:  # Its call runs to the end, and is stored and counted.
            self._turn.stop()
        self._turn, self._excuse, self._failure = None, "", ""
        if asks and game.is_opponents_turn and not game.tree.is_over:
            if opponent := self._choices.opponent_named(game.opponent):
                self._turn = Tracker()
                self._spawn(self._reply(opponent, game, game.tree.cursor, self._turn))
            else:
                self._failure = f"To play on against {game.opponent}, name it with --opponent."
        self._update(game)

    async def _reply(self, opponent: Opponent, game: PageGame, at: GameNode, turn: Tracker) -> None:
        board, choice, failure = at.board(), None, ""
        try:
            choice = await opponent.choose(board, game.trial, turn)
        except Exception as error:
            failure = f"{opponent.name} could not move: {explained(error)}"
        if turn.is_stopped:
            return
        self._turn, self._failure = None, failure
        if choice:
            move, excuse = choice
            if excuse:
                self._excuse = f"{excuse}, so {board.san(move)} was played for it at random."
            game.tree.play(at, move, is_tried=game.keeps_its_moves, stands_in=bool(excuse))
        self._update(game)

    async def _answer(self, game: PageGame, exchange: Exchange) -> None:
        update = partial(self._update, game)
        await game.chat.answer(exchange, self._session, self._choices.coach, update)
        update()

    async def _judge(self) -> None:
        try:
            while self._review and (node := self._review.next_move()):
                await self._review.judge(node)
                self._announce()
        except Exception as error:
            self._review_failure = f"The review has stopped: {explained(error)}"
        self._is_judging = False

    def _update(self, game: PageGame) -> None:
        """Save a game that has changed, and tell the page."""
        self._save(game)
        self._refresh()

    def _save(self, game: PageGame) -> None:
        try:
            self._saved.save(game)
            self._unsaved = ""
        except OSError as error:
            self._unsaved = f"This game is not saved, so download its PGN: {error}"

    def _refresh(self) -> None:
        """Judge what is new in the game, and tell the page."""
        if not self._is_judging and self._review and self._review.next_move():
            self._is_judging, self._review_failure = True, ""
            self._spawn(self._judge())
        self._announce()

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        """Start a task, and tell the page when it ends: even a stopped call changes the bill."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda task: self._announce())

    def _announce(self) -> None:
        self._version += 1
        self._changed.set()
        self._changed = asyncio.Event()


def _refuse_chess960(game: PageGame) -> None:
    if game.tree.board.chess960:
        raise UsageError("a game of Chess960 can be reviewed, but not played on")
