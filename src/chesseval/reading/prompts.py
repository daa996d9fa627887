"""Build a task's prompt: the position, the question, and how to write the answer."""

import asyncio
from string import ascii_uppercase
from typing import Any

import chess

from chesseval.board.drawing import png, show_position
from chesseval.board.fen import without_fen
from chesseval.core.attempt import Item
from chesseval.core.messages import Form, Image
from chesseval.reading.keys import board_after_line
from chesseval.reading.tasks import Task

MAX_BARE_OPTION = 12
"""Characters in an option that a model is asked to repeat. Longer ones get letters."""

_UCI = "in UCI notation (from-square, to-square and any promotion), such as {}"
_LIST = " Separate them with commas, in any order. If there are none, write none."
_INSTRUCTIONS: dict[Form, tuple[str, tuple[str, ...]]] = {
    Form.TEXT: ("Keep the answer itself as short as it can be.", ()),
    Form.MOVE: (f"Give one move {_UCI}.", ("b1c3", "h7h8q", "g8f6")),
    Form.MOVES: (f"Give the moves {_UCI}.{_LIST}", ("b1c3, a7a8q", "g8f6, h2h1n", "a1h8, h1a8")),
    Form.SQUARES: (f"Give the squares, such as {{}}.{_LIST}", ("a3, h6", "b8, g1", "h2, a7")),
    Form.FEN: ("Give the position in FEN, with all six fields.", ()),
    Form.PIECES: (
        f"Give each piece with its colour and square, such as {{}}.{_LIST}",
        ("White Rook at a3", "Black Knight at h6"),
    ),
    Form.ARRANGEMENT: (
        "Give each colour and kind of piece with its squares, such as {}.",
        ("White Rook: ['a3', 'h6'], Black Knight: ['b1']", "White Bishop: ['a8', 'h8']"),
    ),
    Form.LINES: (
        "Write each as three squares: the attacker, the piece in front and the piece behind, "
        f"such as {{}}.{_LIST}",
        ("a3>c5>f8", "h6>f4>c1"),
    ),
    Form.BATTERIES: (
        f"Write each as its pieces' squares in order along the line, such as {{}}.{_LIST}",
        ("a3>a6", "b6>g6>h6"),
    ),
    Form.FORKS: (
        f"Write each as the attacker's square and then its targets', such as {{}}.{_LIST}",
        ("b6>a8-c8", "g3>f1-h1"),
    ),
}
_ENDING = (
    "Reason as much as you need, then end your reply with one line of this form:\n"
    "FINAL ANSWER: <answer>"
)


def as_item(task: Task, board_form: str = "fen") -> Item:
    """Return the task as an item. With ``image``, ``data["picture"]`` is the placement to draw."""
    board = chess.Board(task.fen) if task.fen else None
    letters = _letters(task)
    expected, *accepted = (letters.get(text, text) for text in (task.answer, *task.accepted))
    parts = [*_setting(task, board, board_form), _options(letters), _instruction(task, letters)]
    data: dict[str, Any] = {
        "accepted": accepted,
        "moves": list(task.moves),
        "avoid": list(task.avoid),
        "stale_castling": task.stale_castling,
        "question": task.question,
    }
    fen = task.fen
    if board and board_form == "image" and not task.blind:
        data["picture"] = board.board_fen()
    if board and task.moves and task.form in (Form.MOVE, Form.MOVES):
        # The answer is played, and so is read, after the task's own moves.
        fen, data["moves"], data["shown"] = board_after_line(board, task.moves).fen(), [], task.fen
    return Item(
        id=task.id,
        prompt="\n\n".join(filter(None, parts)),
        expected=expected,
        task_type=task.task_type,
        category=task.category,
        fen=fen,
        form=task.form,
        options=tuple(letters.values()) or task.options,
        group=task.group or " ".join((task.fen or "").split()[:4]),
        data={name: value for name, value in data.items() if value},
        metadata=task.metadata,
    )


def _setting(task: Task, board: chess.Board | None, board_form: str) -> list[str]:
    """Return the paragraphs that give the position, any moves from it, and the question."""
    if board is None or task.blind:
        return [task.question]
    question = task.question if board_form == "fen" else without_fen(task.question, board)
    moves = " ".join(task.moves)
    played = "" if moves in question else f"Played from this position, in UCI notation: {moves}"
    return [show_position(board, board_form), played, question]


def _letters(task: Task) -> dict[str, str]:
    """Return each option's letter, or nothing if the options are answers as they stand."""
    bare = all(len(text) <= MAX_BARE_OPTION and "," not in text for text in task.options)
    if bare and {task.answer, *task.accepted} <= set(task.options):
        return {}
    return dict(zip(task.options, ascii_uppercase, strict=False))


def _options(letters: dict[str, str]) -> str:
    return "\n".join(f"{letter}. {text}" for text, letter in letters.items())


def _instruction(task: Task, letters: dict[str, str]) -> str:
    if letters:
        return f"Give the letter of one option.\n{_ENDING}"
    if task.form is Form.CHOICE:
        return f"Give exactly one of these: {', '.join(task.options)}.\n{_ENDING}"
    wording, examples = _INSTRUCTIONS[task.form]
    return f"{wording.format(_example(task, examples))}\n{_ENDING}"


def _example(task: Task, examples: tuple[str, ...]) -> str:
    """Return an example that is no right answer and, if it can be helped, no part of one."""
    keys = [set(key.casefold().split(", ")) for key in (task.answer, *task.accepted)]

    def giveaway(example: str) -> tuple[bool, bool]:
        members = set(example.casefold().split(", "))
        return members in keys, any(members & key for key in keys)

    return min(examples, key=giveaway, default="")


def pictures_of(item: Item) -> tuple[Image, ...]:
    """Draw the picture that goes with an item's prompt, if it has one."""
    placement = item.data.get("picture")
    return (Image(png(placement)),) if placement else ()


async def pictures_in_thread(item: Item) -> tuple[Image, ...]:
    """Return :func:`pictures_of` an item, without holding up the event loop to draw them."""
    return await asyncio.to_thread(pictures_of, item) if "picture" in item.data else ()
