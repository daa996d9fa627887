"""Full games against an engine or another model."""

from chesseval.core.plugins import hookimpl
from chesseval.core.settings import Option

OPTIONS = {
    "games": Option.whole_number(50, "games: how many to play against each opponent", 1, 100_000),
    "colour": Option.choice("white", "games: the model's side", "white", "black", "both"),
    "opponent": Option("stockfish,level=0", "games: any model, such as stockfish,rung=3", "SPEC"),
    "round_robin": Option.flag("games: the models play each other, with both colours"),
    "openings": Option.path("games: lines or positions to start from"),
    "max_plies": Option.whole_number(None, "games: leave a game unfinished after N half-moves", 1),
    "prompt": Option.choice(
        "score",
        "games and puzzles: score continues the moves, repeat copies them out first, arena shows "
        "a FEN, and blindfold only the moves; puzzles heed only blindfold",
        "score",
        "repeat",
        "arena",
        "blindfold",
    ),
    "examples": Option.flag("games: show three example turns first"),
    "legal_moves": Option.flag("games: list the legal moves"),
    "trailing_space": Option.flag("games: put a space after the last move number"),
    "unconstrained": Option.flag("games: let a model that could be held to legal moves err"),
    "tries": Option.whole_number(None, "games: tries at a move (default: 10; arena: 4)", 1, 100),
    "on_illegal": Option.choice(
        None,
        "games: what follows the last try (default: random; arena: forfeit)",
        "random",
        "forfeit",
    ),
    "analysis_depth": Option.whole_number(10, "games: depth of the evaluations, 0 for none", 0, 30),
}


@hookimpl
def chesseval_suites() -> dict[str, str]:
    return {"games": "chesseval.suites.games.suite:Games"}


@hookimpl
def chesseval_options() -> dict[str, Option]:
    return OPTIONS


@hookimpl
def chesseval_commands() -> dict[str, str]:
    return {
        "games": "chesseval.suites.games.command",
        "ratings": "chesseval.suites.games.ratings_command",
    }
