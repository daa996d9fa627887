"""What a player is shown. The default follows https://dynomight.net/chess/ in our own words."""

from dataclasses import dataclass, replace
from typing import Self

import chess
import msgspec

from chesseval.board.moves import side_name
from chesseval.core.attempt import Item
from chesseval.core.errors import UsageError
from chesseval.core.messages import Message, Request
from chesseval.core.prompting import Prompting
from chesseval.reading.rewording import reworded_message

# Strong players and a win for the side to move: a base model continues the game that it expects.
TAGS = """\
[Event "Candidates Tournament"]
[White "Aronian, Levon"]
[Black "Kramnik, Vladimir"]
[Result "{result}"]
[WhiteElo "2794"]
[BlackElo "2800"]
"""
INSTRUCTION = "Continue this grandmaster game with the best move, in standard algebraic notation."
SYSTEM = {
    "score": (
        "You play chess as a grandmaster. Each message holds an unfinished game. Reply with its "
        "next move alone, in standard algebraic notation such as e4, Rdf8 or O-O, without a move "
        "number or a remark."
    ),
    "repeat": (
        "You play chess as a grandmaster. Each message holds an unfinished game. Copy out all of "
        "its moves with their numbers, exactly as given, and add the one next move in standard "
        "algebraic notation such as e4, Rdf8 or O-O. Write nothing else."
    ),
    "arena": (
        "You play chess as a grandmaster. Think as much as you need, then end your reply with a "
        'line "Final Answer: MOVE", giving a legal move in standard algebraic notation.'
    ),
}
SYSTEM["blindfold"] = SYSTEM["arena"]
DIALOGUES = ("arena", "blindfold")
"""The styles in which a model may reason, and is told what was wrong with its last try."""
EXAMPLES = ("d4", "e4 c5 Nf3", "c4 e5 Nc3 Nf6 g3 d5 cxd5")
"""Three turns: the last move of each is the answer."""
SHOTS = (
    "e4 e6 d4 d5 Nd2 Nf6 e5 Nfd7 Bd3",
    "d4 f5 g3 Nf6 Bg2 g6 Nf3 Bg7",
    "c4 c5 Nc3 Nc6 g3 g6 Bg2 Bg7 Nf3",
    "e4 c6 d4 d5 exd5 cxd5 c4 Nf6",
    "e4 e5 Nf3 Nc6 d4 exd4 Nxd4 Bc5 Be3",
    "d4 d5 c4 c6 Nf3 Nf6 Nc3 dxc4 a4 Bf5",
)
"""Turns for ``shots=``. One is spare, for a game that reaches the position of another."""


@dataclass(frozen=True)
class Prompt:
    """How a game so far is put to a player."""

    style: str = "score"
    examples: bool = False
    legal_moves: bool = False
    trailing_space: bool = False
    prompting: Prompting = Prompting()

    def for_player(self, prompting: Prompting) -> Self:
        """Return this prompt as the keys of one player's spec change it."""
        if prompting.shots >= len(SHOTS):
            raise UsageError(
                f"shots={prompting.shots}: games have {len(SHOTS) - 1} examples: ask for no more"
            )
        listed = self.legal_moves if prompting.legal_moves is None else prompting.legal_moves
        # A template that leaves out the usual prompt gets the list that any suite does.
        is_usual = prompting.keeps_usual_prompt
        rest = msgspec.structs.replace(prompting, legal_moves=listed and not is_usual)
        return replace(self, legal_moves=listed, prompting=rest)

    def request(self, board: chess.Board, *, chat: bool) -> Request:
        """Return the request for a move: a dialogue, or else one text for a base model."""
        examples, asked = self._examples(board), self._asked(board)
        if not chat:
            gap = "" if self.trailing_space else " "
            worked = [question.text + gap + answer for question, answer in examples]
            return Request.of("\n\n".join([*worked, asked.text]), images=asked.images)
        turns: list[Message] = []
        for question, answer in examples:
            turns += [question, Message("assistant", answer)]
        return Request((*turns, asked), SYSTEM[self.style])

    def _examples(self, board: chess.Board) -> list[tuple[Message, str]]:
        """Return the example questions with their answers. No shot shows this position."""
        if not self.prompting.shots:
            return [self._example(*before_last_move(line)) for line in EXAMPLES if self.examples]
        turns = [
            turn
            for turn in map(before_last_move, SHOTS)
            if turn[0].board_fen() != board.board_fen()
        ]
        return [self._example(*turn) for turn in turns[: self.prompting.shots]]

    def _asked(self, board: chess.Board) -> Message:
        message = Message("user", self._question(board))
        if not (self.prompting.template or self.prompting.board):
            return message
        moves = board.root().variation_san(board.move_stack).split()
        turn = Item("", fen=board.fen(), category="Games", data={"moves": moves})
        return reworded_message(message, turn, self.prompting)

    def _question(self, board: chess.Board) -> str:
        legal = f"Legal moves: {' '.join(legal_moves(board))}\n" if self.legal_moves else ""
        if self.style in DIALOGUES:
            history = board.root().variation_san(board.move_stack) or "none"
            side = side_name(board.turn)
            fen = f"FEN: {board.fen()}\n" if self.style == "arena" else ""
            return f"{fen}Moves so far: {history}\n{legal}You are {side}. Your move."
        space = " " if self.trailing_space else ""
        return f"{INSTRUCTION}\n{legal}\n{_tags(board)}\n{open_score(board)}{space}"

    def _example(self, board: chess.Board, san: str) -> tuple[Message, str]:
        answer = san
        if self.style in DIALOGUES:
            answer = f"Final Answer: {san}"
        elif self.style == "repeat":
            answer = f"{open_score(board)} {san}"
        return self._asked(board), answer


def before_last_move(line: str) -> tuple[chess.Board, str]:
    """Return the board before a line's last move, and that move."""
    board, (*played, san) = chess.Board(), line.split()
    for move in played:
        board.push_san(move)
    return board, san


def correction(reason: str) -> Message:
    """Return what tells a player why its reply was rejected."""
    return Message("user", f"That plays no legal move: {reason}. Choose again.")


def open_score(board: chess.Board) -> str:
    """Return the moves so far, up to where the next one's leading space would stand."""
    played = board.root().variation_san(board.move_stack)
    if board.turn == chess.WHITE:
        return f"{played} {board.fullmove_number}.".lstrip()
    return played or f"{board.fullmove_number}..."


def legal_moves(board: chess.Board) -> list[str]:
    return sorted(map(board.san, board.legal_moves))


def choices(board: chess.Board) -> tuple[str, ...]:
    """Return each legal move, with and without a space before it.

    One that begins another, as O-O does, may also end on a space, for a base model would not stop.
    """
    moves = legal_moves(board)
    prefixes = [
        san for san in moves if any(other != san and other.startswith(san) for other in moves)
    ]
    moves += [f"{san} " for san in prefixes]
    return tuple(space + san for san in moves for space in (" ", ""))


def _tags(board: chess.Board) -> str:
    tags = TAGS.format(result="1-0" if board.turn == chess.WHITE else "0-1")
    start = board.root().fen()
    return tags if start == chess.STARTING_FEN else f'{tags}[SetUp "1"]\n[FEN "{start}"]\n'
