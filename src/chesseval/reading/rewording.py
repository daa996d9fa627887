"""Rewrite a suite's request as a model's spec says: its template, board, legal moves and shots."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import chess
from msgspec.structs import replace

from chesseval.board.drawing import BOARD_FORMS, diagram, png, show_position
from chesseval.board.fen import board_of, without_fen
from chesseval.board.moves import side_name
from chesseval.core.attempt import Item
from chesseval.core.errors import UsageError
from chesseval.core.messages import Image, Message, Request, digest
from chesseval.core.prompting import Prompting
from chesseval.core.text import count
from chesseval.reading.prompts import pictures_of


def reworded_message(message: Message, item: Item, prompting: Prompting) -> Message:
    """Return the message that asks an item, under a template, a board form and the legal moves."""
    fields = {
        "prompt": message.text,
        "question": item.data.get("question", message.text),
        "moves": " ".join(item.given_moves),
        "options": ", ".join(item.options),
        "task_type": item.task_type,
        "category": item.category,
    }
    if not item.fen:
        return replace(message, text=prompting.filled(fields))
    board = board_of(item.fen)
    legal = ", ".join(sorted(move.uci() for move in board.legal_moves))
    fields |= {
        "fen": item.fen,
        "board": show_position(board, prompting.board or "fen"),
        "diagram": diagram(board),
        "side": side_name(board.turn),
        "legal_moves": legal,
    }
    text, images = prompting.filled(fields), message.images
    if prompting.board:
        # A task may show the position before its own moves.
        is_earlier = prompting.keeps_usual_prompt and "shown" in item.data
        shown = board_of(item.data["shown"]) if is_earlier else board
        text = _in_form(text, shown, prompting.board)
        images = (Image(png(shown)),) if prompting.board == "image" else ()
    if prompting.legal_moves and "legal_moves" not in prompting.fields:
        text = f"The legal moves in the position below, in UCI notation: {legal}\n\n{text}"
    return replace(message, text=text, images=images)


def _in_form(text: str, board: chess.Board, form: str) -> str:
    """Put this form of the position in the place of any other, or else before the text."""
    wanted = show_position(board, form)
    present = [shown for each in BOARD_FORMS if (shown := show_position(board, each)) in text]
    before, found, after = text.partition(present[0]) if present else ("", "", text)
    if form == "fen":
        if not found and board.board_fen() in text:
            return text
    else:
        before, after = without_fen(before, board, "(shown below)"), without_fen(after, board)
    return f"{before}{wanted}{after}" if found else f"{wanted}\n\n{after}"


class Examples:
    """Chooses solved examples from a suite's own items, the same in every run."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items

    def for_item(self, item: Item, shots: int) -> list[Item]:
        """Return examples of the item's task type first, and never any of its position."""
        kinds = (self._by_kind.get(kind, ()) for kind in (item.task_type, item.form, None))
        chosen: dict[str, Item] = {}
        for candidates in kinds:
            unused = (each for each in candidates if each.id not in chosen)
            unrelated = (each for each in unused if not _are_related(each, item))
            chosen |= {example.id: example for example in islice(unrelated, shots - len(chosen))}
        if len(chosen) < shots:
            found = count(len(chosen), "solved example")
            raise UsageError(f"shots={shots}: the suite has only {found} for {item.id}")
        return list(chosen.values())

    @cached_property
    def _by_kind(self) -> dict[str | None, list[Item]]:
        """The examples under their task type, under their form, and all of them under None."""
        kinds: dict[str | None, list[Item]] = {}
        solved = filter(_can_be_an_example, self._items)
        for item in sorted(solved, key=lambda item: digest(item.id)):
            for kind in dict.fromkeys([item.task_type, item.form, None]):
                kinds.setdefault(kind, []).append(item)
        return kinds


def _can_be_an_example(item: Item) -> bool:
    """Whether the item's key can be shown as a reply. "Any move but …" cannot."""
    return bool(item.expected) and not item.skip and "avoid" not in item.data


def _are_related(one: Item, other: Item) -> bool:
    """Whether two items share a group or a prompt, or one's position is anywhere in the other."""
    if one.prompt == other.prompt or (one.group and one.group == other.group):
        return True
    return any(
        item.fen and item.fen.split()[0] in f"{rest.fen} {rest.prompt} {rest.expected}"
        for item, rest in ((one, other), (other, one))
    )


def reworded_request(
    request: Request, item: Item, prompting: Prompting, shots: list[Item]
) -> Request:
    """Return a request whose first message, which asks the item, is reworded behind examples."""
    turns = []
    for example in shots:
        images = pictures_of(example)
        question = reworded_message(Message("user", example.prompt, images), example, prompting)
        label = "FINAL ANSWER: " if "FINAL ANSWER" in question.text.upper() else ""
        turns += [question, Message("assistant", label + example.expected)]
    first, *rest = request.messages
    return replace(request, messages=(*turns, reworded_message(first, item, prompting), *rest))
