"""The behaviour browser: static pages for reading what models think."""

from chesseval.site.builder import build
from chesseval.site.server import SiteServer

__all__ = ["SiteServer", "build"]
