"""What the fork server imports once, so that each process that it starts need not."""

import io
import os
from contextlib import redirect_stdout
from importlib import import_module

import pytest

MODULES = """
    aiohttp anthropic chardet genai_prices.data google.genai httpcore2 numpy openai xopen
    chesseval.api chesseval.toolkit chesseval.cli.run chesseval.cli.report chesseval.cli.site
    chesseval.plugin.controller chesseval.plugin.examiner chesseval.providers.compat
"""

# pytest must import its own plugins, or it warns that it cannot rewrite their assertions.
with redirect_stdout(io.StringIO()):
    pytest.main(["--help", "--noconftest", "--capture=no", "-c", os.devnull])
for module in MODULES.split():
    import_module(module)
