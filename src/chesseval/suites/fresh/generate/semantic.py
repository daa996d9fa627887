"""Semantic questions: a move's own comment among three that belong to other moves."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from math import log
from typing import NamedTuple

import chess

from chesseval import embeddings
from chesseval.core.messages import Form
from chesseval.reading.tasks import Task
from chesseval.suites.fresh.generate.comments import comment_on, true_sentences
from chesseval.suites.fresh.generate.moments import Moment
from chesseval.suites.fresh.generate.recipe import QuestionRecipe

OPTIONS = 4
POOL = 1_000
"""Comments to draw distractors from, unless more questions than that are wanted."""
OPENING_MOVES = 12
ENDGAME_PIECES = 6
"""With no more than so many, beside kings and pawns, a position is an endgame."""
TASK_TYPES = (
    "semantic_easy_random",
    "semantic_keyword",
    "semantic_piece_stage",
    "semantic_embedding",
)

_ANNOTATED = (
    "An annotator wrote one of these comments on the move just given, and the other three were "
    "written on other moves. Which one belongs to this move?"
)
_CHECKED = (
    "Exactly one of these comments on the move just given is true in every sentence. Which one? "
    '"It" is the piece that moved, on its new square. Pins are ignored when counting what attacks '
    "or defends."
)

Likeness = Callable[[int], list[float]]
"""From a comment's index in the pool to how like it each comment is."""


class Comment(NamedTuple):
    """A comment on one move, which is the key to its own question and a decoy in others."""

    moment: Moment
    text: str
    claims: tuple[str, ...] = ()
    """The sentences of a comment that was written from the board."""

    @property
    def move(self) -> chess.Move:
        return chess.Move.from_uci(self.moment.sequel[0])

    def fits(self, other: "Comment") -> bool:
        """Whether this comment is known to be true of the other's move."""
        if not self.claims:
            return self is other
        return true_sentences(other.moment.board(), other.move).issuperset(self.claims)


def gather(moments: list[Moment], recipe: QuestionRecipe) -> list[Comment]:
    """Return the annotators' comments, or for the engine's own games write some."""
    rng = recipe.rng("comments")
    pool: dict[str, Comment] = {}
    for moment in recipe.shuffled(moments, "comments"):
        comment = Comment(moment, moment.comment)
        if not recipe.sources:
            claims = comment_on(moment.board(), comment.move, rng)
            comment = Comment(moment, " ".join(claims), claims)
        if comment.text:
            pool.setdefault(" ".join(sorted(_words(comment.text))), comment)
        if len(pool) >= max(POOL, len(TASK_TYPES) * recipe.per_type):
            break
    return list(pool.values())


def search(task_type: str, pool: list[Comment], recipe: QuestionRecipe) -> Iterator[Task]:
    """Yield questions on different moves, with the keys A to D in turn.

    Four comments that are alike are found first, and then one is drawn to be the key. Were the
    distractors picked for their likeness to the key, it would be the option most like the rest.
    """
    rng = recipe.rng(task_type)
    likeness = _likeness(task_type, pool, recipe)
    place, asked = rng.randrange(OPTIONS), set()
    for centre in rng.sample(range(len(pool)), len(pool)):
        cluster = _cluster(centre, pool, likeness(centre), rng)
        key, *others = rng.sample(cluster, len(cluster))
        if len(cluster) == OPTIONS and key not in asked:
            asked.add(key)
            options = [other.text for other in others]
            place = (place + 1) % OPTIONS
            options.insert(place, key.text)
            yield _task(task_type, key, options)


def _cluster(
    centre: int, pool: list[Comment], likeness: list[float], rng: random.Random
) -> list[Comment]:
    """Return a comment and those most like it, none of them known to be true of another's move."""
    cluster = [pool[centre]]
    shuffled = rng.sample(range(len(pool)), len(pool))  # To break ties.
    for index in sorted(shuffled, key=lambda index: -likeness[index]):
        if not any(pool[index].fits(member) or member.fits(pool[index]) for member in cluster):
            cluster.append(pool[index])
        if len(cluster) == OPTIONS:
            break
    return cluster


def _likeness(task_type: str, pool: list[Comment], recipe: QuestionRecipe) -> Likeness:
    """Return the task type's measure of how alike two comments are."""
    match task_type:
        case "semantic_keyword":
            return _by_keywords([_words(comment.text) for comment in pool])
        case "semantic_piece_stage":
            traits = [_piece_and_stage(comment) for comment in pool]
            return lambda index: [len(traits[index] & other) for other in traits]
        case "semantic_embedding":
            return embeddings.similarities([comment.text for comment in pool], recipe.embedder)
    return lambda index: [0] * len(pool)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _by_keywords(words: list[set[str]]) -> Likeness:
    """Measure the share of their words that two comments have in common. Rare ones weigh more."""
    counts = Counter(word for text in words for word in text)
    weights = {word: round(100 * log(len(words) / count)) + 1 for word, count in counts.items()}

    def weight(text: set[str]) -> int:
        return sum(weights[word] for word in text)

    def likeness(index: int) -> list[float]:
        return [weight(words[index] & other) / weight(words[index] | other) for other in words]

    return likeness


def _piece_and_stage(comment: Comment) -> set[object]:
    board = comment.moment.board()
    if chess.popcount(board.occupied & ~board.pawns & ~board.kings) <= ENDGAME_PIECES:
        stage = "endgame"
    elif board.fullmove_number <= OPENING_MOVES:
        stage = "opening"
    else:
        stage = "middlegame"
    return {board.piece_type_at(comment.move.from_square), stage}


def _task(task_type: str, comment: Comment, options: list[str]) -> Task:
    return Task(
        id="",
        fen=comment.moment.fen,
        moves=comment.moment.sequel[:1],
        question=_CHECKED if comment.claims else _ANNOTATED,
        answer="ABCD"[options.index(comment.text)],
        form=Form.CHOICE,
        options=tuple(options),
        task_type=task_type,
        category="Semantic",
        metadata={"source": comment.moment.source},
    )
