import json

import pytest

from chesseval.cli import Parser
from chesseval.coach.index import command


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def index_command(folder, capsys):
    """Run ``chesseval coach index --json`` on ``folder``, and return what it printed."""

    def run(*arguments):
        parser = Parser()
        command.configure(parser)
        args = parser.parse_args([*map(str, arguments), "--folder", str(folder), "--json"])
        assert command.main(args) == 0
        return json.loads(capsys.readouterr().out)

    return run
