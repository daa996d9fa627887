"""The scripts, styles and pictures that are the same in every site."""

from importlib.resources import files
from urllib.parse import quote

import chess
import chess.svg

_BOARD = ("dom.js", "position.js", "board.js", "hand.js", "board.css", "pieces.css", "icon.svg")
_LOOK = ("frame.css", "theme.js")
_CREDIT = "Pieces by Colin M. L. Burnett (GFDL, BSD or GPL), from python-chess."


def assets() -> dict[str, bytes]:
    """Return the static files by name, with the icon and the pieces that python-chess draws."""
    written = {file.name: file.read_bytes() for file in (files(__package__) / "static").iterdir()}
    rules = [f"/* {_CREDIT} */", *map(_piece_rule, chess.svg.PIECES), ""]
    return written | {"icon.svg": _picture("N").encode(), "pieces.css": "\n".join(rules).encode()}


def board_assets() -> dict[str, bytes]:
    """Return the site's board and colours by file name, for another page. board.js says how."""
    return {name: content for name, content in assets().items() if name in _BOARD + _LOOK}


def _picture(symbol: str) -> str:
    drawing = chess.svg.PIECES[symbol]
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 45 45">{drawing}</svg>'


def _piece_rule(symbol: str) -> str:
    piece = chess.Piece.from_symbol(symbol)
    selector = f".piece.{chess.COLOR_NAMES[piece.color]}.{chess.piece_name(piece.piece_type)}"
    return (
        f'{selector} {{ background-image: url("data:image/svg+xml,{quote(_picture(symbol))}"); }}'
    )
