"""What a player is shown. The default follows https://dynomight.net/chess/ in our own words."""

from dataclasses import dataclass

import chess

from chesseval.core.messages import Message, Request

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
EXAMPLES = ("d4", "e4 c5 Nf3", "c4 e5 Nc3 Nf6 g3 d5 cxd5")
"""Three turns: the last move of each is the answer."""


@dataclass(frozen=True)
class Prompt:
    """How a game so far is put to a player."""

    style: str = "score"
    examples: bool = False
    legal_moves: bool = False
    trailing_space: bool = False

    def request(self, board: chess.Board, *, chat: bool) -> Request:
        shown = [self._example(line) for line in EXAMPLES if self.examples]
        if not chat:
            worked = [question + self._gap + answer for question, answer in shown]
            return Request.of("\n\n".join([*worked, self._question(board)]))
        turns = [Message(*t) for q, a in shown for t in (("user", q), ("assistant", a))]
        return Request((*turns, Message("user", self._question(board))), SYSTEM[self.style])

    @property
    def _gap(self) -> str:
        return "" if self.trailing_space else " "

    def _question(self, board: chess.Board) -> str:
        legal = f"Legal moves: {' '.join(legal_moves(board))}\n" if self.legal_moves else ""
        if self.style == "arena":
            history = board.root().variation_san(board.move_stack) or "none"
            side = chess.COLOR_NAMES[board.turn].title()
            return f"FEN: {board.fen()}\nMoves so far: {history}\n{legal}You are {side}. Your move."
        space = " " if self.trailing_space else ""
        return f"{INSTRUCTION}\n{legal}\n{_tags(board)}\n{open_score(board)}{space}"

    def _example(self, line: str) -> tuple[str, str]:
        board, (*played, san) = chess.Board(), line.split()
        for move in played:
            board.push_san(move)
        answers = {"repeat": f"{open_score(board)} {san}", "arena": f"Final Answer: {san}"}
        return self._question(board), answers.get(self.style, san)


def correction(reason: str) -> Message:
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
    moves += [f"{san} " for san in moves if any(m != san and m.startswith(san) for m in moves)]
    return tuple(space + san for san in moves for space in (" ", ""))


def _tags(board: chess.Board) -> str:
    tags = TAGS.format(result="1-0" if board.turn == chess.WHITE else "0-1")
    start = board.root().fen()
    return tags if start == chess.STARTING_FEN else f'{tags}[SetUp "1"]\n[FEN "{start}"]\n'
