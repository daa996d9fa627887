"""The evaluation after each turn, as SVG: a line a game, and the median on top."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from statistics import median

from chesseval.board.evaluation import DECIDED
from chesseval.core.text import count, one_line
from chesseval.suites.games.performance import Performance

WIDTH, HEIGHT = 480, 300
LEFT, RIGHT, TOP, BOTTOM = 68, 464, 52, 258
LEGEND_LINE = 18
LONGEST_NAME = 100
GRID_CENTIPAWNS = 500
MOST_TICK_STEPS = 8
NAME_ROOM = 600
"""The most that a name's length times its font size may be, if it is to fit a panel."""
QUORUM = 0.9
"""The median ends where fewer of the games have a value, as when they reach a ply cap."""
# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes double them.
INKS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")

Players = Mapping[str, Sequence[Performance]]


def with_evaluations(players: Players) -> Players:
    """Return those players who have an evaluated game, and so something to draw."""
    return {name: games for name, games in players.items() if any(game.curve for game in games)}


def figure(players: Players) -> str:
    """Return a panel for each player and, if there are several, one of all their medians."""
    turns = _most_turns(players)
    panels = [
        _games_panel(name, games, _stroke(place), turns)
        for place, (name, games) in enumerate(players.items())
    ]
    if len(players) < 2:
        return _document(panels, HEIGHT)
    last_row = len(players) // 2
    height = (last_row + 1) * HEIGHT + LEGEND_LINE * len(players)
    return _document([*panels, _medians_panel(players, turns)], height)


def medians_figure(players: Players) -> str:
    """Return only the panel of medians."""
    panel = _medians_panel(players, _most_turns(players))
    return _document([panel], HEIGHT + LEGEND_LINE * len(players))


def medians(games: Sequence[Performance]) -> list[float]:
    """Return the median at each turn. A finished game goes on counting as its result."""
    return _medians(games, _most_turns({"": games}))


def _medians(games: Sequence[Performance], turns: int) -> list[float]:
    curves, line = _curves(games, turns), list[float]()
    for turn in range(turns + 1):
        values = [curve[turn] for curve in curves if turn < len(curve)]
        if not values or len(values) < QUORUM * len(curves):
            break
        line.append(median(values))
    return line


def _most_turns(players: Players) -> int:
    return max([1, *(len(game.curve) - 1 for games in players.values() for game in games)])


def _curves(games: Sequence[Performance], turns: int) -> list[list[int]]:
    """Return each game's evaluations. A finished game's last one is repeated up to ``turns``."""
    curves = []
    for game in games:
        missing = 0 if game.score == "unfinished" else turns + 1 - len(game.curve)
        if game.curve:
            curves.append(game.curve + game.curve[-1:] * missing)
    return curves


def _games_panel(name: str, games: Sequence[Performance], stroke: str, turns: int) -> str:
    faint = 'stroke="#777" stroke-opacity="0.45"'
    lines = [_line(curve, turns, faint) for curve in _curves(games, turns)]
    lines.append(_line(_medians(games, turns), turns, stroke))
    return "\n".join([*_frame(name, _subtitle(games), turns), *lines])


def _medians_panel(players: Players, turns: int) -> str:
    parts = list(_frame("Medians", "A finished game counts +1500, 0 or −1500", turns))
    for place, (name, games) in enumerate(players.items()):
        y = HEIGHT + LEGEND_LINE * place + 4
        parts.append(_line(_medians(games, turns), turns, _stroke(place)))
        parts.append(f'<path d="M{LEFT} {y}h24" {_stroke(place)}/>')
        parts.append(_text(LEFT + 32, y + 4, name, _fitted(name, 12)))
    return "\n".join(parts)


def _subtitle(games: Sequence[Performance]) -> str:
    scores = [game.score for game in games]
    wins, draws, losses = (scores.count(score) for score in ("win", "draw", "loss"))
    extras = {
        "unfinished": scores.count("unfinished"),
        "not evaluated": sum(not game.curve for game in games),
        "retries": sum(game.retries for game in games),
        "random moves": sum(game.fallbacks for game in games),
    }
    others = "".join(f", {number:,} {label}" for label, number in extras.items() if number)
    return f"{count(len(games), 'game')}: +{wins} ={draws} −{losses}{others}"


def _frame(title: str, subtitle: str, turns: int) -> Iterator[str]:
    yield _text(LEFT, 22, title, f'{_fitted(title, 14)} font-weight="bold"')
    yield _text(LEFT, 39, subtitle, 'fill="#555" font-size="11"')
    for centipawns in range(-DECIDED, DECIDED + 1, GRID_CENTIPAWNS):
        y, grey = _y(centipawns), "#e4e4e4" if centipawns else "#999"
        yield f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="{grey}"/>'
        yield _text(LEFT - 6, y + 4, str(centipawns).replace("-", "−"), 'text-anchor="end"')
    for turn in range(0, turns + 1, _tick_step(turns)):
        yield _text(_x(turn, turns), BOTTOM + 17, str(turn), 'text-anchor="middle"')
    yield _text((LEFT + RIGHT) / 2, BOTTOM + 33, "turn", 'text-anchor="middle"')
    sideways = 'text-anchor="middle" transform="rotate(-90)"'
    yield _text(-(TOP + BOTTOM) / 2, 16, "centipawns for the player", sideways)


def _fitted(name: str, size: int) -> str:
    """Return a font size at which a name fits whole, for often only its end tells it apart."""
    length = min(max(len(name), 1), LONGEST_NAME)
    return f'font-size="{min(size, NAME_ROOM // length)}"'


def _tick_step(turns: int) -> int:
    """Return the round number of turns between two labels of the axis."""
    magnitude = 10 ** max(0, math.floor(math.log10(turns / MOST_TICK_STEPS)))
    steps = (int(factor * magnitude) for factor in (1, 2, 5, 10))
    return next(step for step in steps if turns <= MOST_TICK_STEPS * step)


def _x(turn: int, turns: int) -> float:
    return LEFT + (RIGHT - LEFT) * turn / turns


def _y(centipawns: float) -> float:
    return TOP + (BOTTOM - TOP) * (DECIDED - centipawns) / (2 * DECIDED)


def _stroke(place: int) -> str:
    """Return the style of a player's line. Once the colours run out, it is dashed."""
    laps, ink = divmod(place, len(INKS))
    dashes = f' stroke-dasharray="{8 / laps:.0f} 4"' if laps else ""
    return f'stroke="{INKS[ink]}" stroke-width="2.5"{dashes}'


def _line(values: Sequence[float], turns: int, stroke: str) -> str:
    points = " ".join(f"{_x(turn, turns):.1f},{_y(cp):.1f}" for turn, cp in enumerate(values))
    return f'<polyline points="{points}" fill="none" stroke-linejoin="round" {stroke}/>'


def _text(x: float, y: float, text: str, style: str = "") -> str:
    text = re.sub("[\ufffe\uffff]", "", one_line(text, LONGEST_NAME))  # XML has no such characters.
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def _document(panels: list[str], height: int) -> str:
    width = WIDTH * (2 if len(panels) > 1 else 1)
    placed = (
        f'<g transform="translate({place % 2 * WIDTH} {place // 2 * HEIGHT})">\n{panel}\n</g>\n'
        for place, panel in enumerate(panels)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" role="img" font-family="sans-serif" font-size="12">\n'
        "<title>The engine's evaluation after each turn</title>\n"
        f'<rect width="{width}" height="{height}" fill="#fff"/>\n{"".join(placed)}</svg>\n'
    )
